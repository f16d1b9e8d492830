"""Shows that each standing check is needed: its mutant is killed with it, and lives without it."""

import argparse
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.greeting import greet
from turnproof.runner.machine import default_workers
from turnproof.runner.mutants.definition import load_mutants, mutant_folders
from turnproof.runner.mutants.patch import make_patch
from turnproof.runner.mutants.source import Source
from turnproof.runner.plan import plan
from turnproof.runner.target import target_for
from turnproof.runner.worker import Worker
from turnproof_reports.evidence import Selection

TABLE = tomllib.loads(Path(__file__).with_name("needed_checks.toml").read_text("utf-8"))
# The cases run in another process, which an added catalogue reaches. One may not be empty.
REMOVAL = """
from turnproof.timeline import standing_check
import {module} as checks

object.__setattr__(checks.{name}, "judge", lambda timeline: ())
nothing = standing_check("LOOP-01")(lambda timeline: ())
"""


def is_killed(source, mutant, cases, without=None):
    with (
        scratch_folder() as folder,
        source.copy(make_patch(mutant, source.folder).write_into) as launch,
    ):
        if without:
            removal = REMOVAL.format(module=without.judge.__module__, name=without.judge.__name__)
            (folder / "removal.py").write_text(removal, encoding="utf-8")
        with closing(Worker(launch, cases, [folder] if without else [])) as worker:
            news = [each for case in cases for each in worker.run(case)] + worker.settle()
    results = {each.result.id: each.result for each in news}
    return any(set(mutant.breaks) & set(each.broken_rules) for each in results.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=default_workers())
    parser.add_argument("checks", nargs="*", help="by name; the default is all")
    given = parser.parse_args()

    catalogue = load_catalogue()
    source = Source.of_package("turnproof_ref", target_for(None, (), Path.cwd()).prepare(print))
    named = tuple(case for entry in TABLE.values() for case in entry["cases"])
    selection = Selection(scenarios=named, stores=("sqlite", "session"))
    planned = plan(catalogue, greet(source.launch), selection)
    cases = {case.id: case for case in planned}
    mutants = {m.name: m for m in load_mutants(mutant_folders(catalogue.folders), catalogue)}
    checks = {check.judge.__name__: check for check in catalogue.checks}

    def is_needed(name):
        mutant, own = mutants[TABLE[name]["mutant"]], [cases[id_] for id_ in TABLE[name]["cases"]]
        fates = [is_killed(source, mutant, own, without) for without in (None, checks[name])]
        with_it, without_it = ("is killed" if fate else "lives" for fate in fates)
        print(f"{name}: {mutant.name} {with_it} with it, and {without_it} without", flush=True)
        return fates == [True, False]

    with ThreadPoolExecutor(given.workers) as pool:
        needed = list(pool.map(is_needed, given.checks or TABLE))
    print(f"{sum(needed)} of {len(needed)} checks are shown to be needed.")
    return int(not all(needed))


if __name__ == "__main__":
    sys.exit(main())
