"""Each speed beside its floor, measured side by side. The status is 1 if a target is missed."""

import argparse
import json
import os
import platform
import sys
from pathlib import Path

import commands
import floors
import growth
import pages
import released
import saved_runs
import tenfold
from rows import Row

GROUPS = {
    "start": commands.start_up,
    "call": floors.protocol_call,
    "poll": floors.committed_poll,
    "loopx": commands.beside_loopx,
    "reference": released.reference,
    "agent": released.agent,
    "server": released.server,
    "kills": released.quick_kills,
    "growth": growth.growth,
    "evidence": pages.large_evidence,
    "saved": saved_runs.saved_runs,
    "tenfold": tenfold.tenfold,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the rows")
    parser.add_argument("--only", action="append", choices=GROUPS, help="default: every group")
    args = parser.parse_args()
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    print(f"{machine}, Python {platform.python_version()}")
    rows: list[Row] = []
    with released.installed:
        for group in args.only or GROUPS:
            for row in GROUPS[group]():
                print(row, flush=True)
                rows.append(row)
    if args.json:
        saved = {"machine": machine, "rows": [row.as_json() for row in rows]}
        args.json.write_bytes(json.dumps(saved, indent=2).encode() + b"\n")
    return int(not all(row.is_met for row in rows))


if __name__ == "__main__":
    sys.exit(main())
