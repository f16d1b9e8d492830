"""Machine-made mutants of the reference, with the catalogue as the only tests.

It fails unless `survivors.toml` gives a reason for exactly those that survive.
"""

import argparse
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from machine import sample
from reach import cases_that_reach

from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.greeting import greet
from turnproof.runner.machine import default_workers
from turnproof.runner.mutants.source import Source
from turnproof.runner.plan import plan
from turnproof.runner.target import target_for
from turnproof.runner.worker import Worker
from turnproof_reports.evidence import Selection

STORES = ("sqlite", "session")  # the code is the same on every store; the second is the agent
CRASHES_THAT_DECIDE, HANG_S = 3, 40
GROUPS = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text("utf-8"))["survivors"]
KINDS = {name: group["kind"] for group in GROUPS for name in group["mutants"]}


def outcome_of(source, mutant, reaching):
    """A rule that breaks while the adapter logs a traceback counts as a crash."""
    seen, places, spoilt, crashes = Counter(), {}, [], 0
    for case in reaching:  # one case of each scenario first, and the quick before the slow
        places[case] = seen[case.scenario], reaching[case].duration_s
        seen[case.scenario] += 1
    with (
        source.copy(mutant.patch.write_into) as launch,
        closing(Worker(launch, list(reaching), [])) as worker,
    ):
        for *_, finished in map(worker.run, sorted(reaching, key=places.get)):
            result, has_crashed = finished.result, "Traceback" in finished.trace.log
            if result.violated and not has_crashed:
                return "broke a rule", result.violated
            if result.violated or result.outcome == "inconclusive":
                spoilt.append(result)
                crashes += has_crashed
                if crashes == CRASHES_THAT_DECIDE or sum(r.duration_s for r in spoilt) > HANG_S:
                    break
    if not spoilt:
        return "survived", f"{len(reaching)} cases reach it"
    return "crashed" if crashes else "was inconclusive", spoilt[0].id


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-in", type=int, default=80, help="1 takes every mutant")
    parser.add_argument("--sample", type=int, default=0, help="another, below --one-in")
    parser.add_argument("--workers", type=int, default=default_workers())
    parser.add_argument("--unlisted", action="store_true", help="leave out the known survivors")
    parser.add_argument("starts", nargs="*", help="of their names, such as kernel.guard")
    given = parser.parse_args()

    source = Source.of_package("turnproof_ref", target_for(None, (), Path.cwd()).prepare(print))
    planned = plan(load_catalogue(), greet(source.launch), Selection(stores=STORES))
    cases = [case for case in planned if case.lacks is None]
    mutants, total = sample(source.folder, given.one_in, given.sample)
    mutants = [mutant for mutant in mutants if mutant.name.startswith(tuple(given.starts or [""]))]
    mutants = [mutant for mutant in mutants if not (given.unlisted and mutant.name in KINDS)]
    if not mutants:
        sys.exit("The sample has no such mutant.")
    print(f"{len(mutants)} of {total} mutants. Finding the cases that reach each.", flush=True)
    reaching, unchanged = cases_that_reach(source, mutants, cases)
    if failing := [
        result.id for result in unchanged if result.outcome in ("failed", "inconclusive")
    ]:
        sys.exit(f"The unchanged code does not pass {failing[0]}. Run `turnproof run`.")

    outcomes = {}
    with ThreadPoolExecutor(given.workers) as pool:
        endings = pool.map(lambda *pair: outcome_of(source, *pair), mutants, reaching)
        for number, (mutant, (outcome, more)) in enumerate(zip(mutants, endings, strict=True), 1):
            print(f"[{number}/{len(mutants)}] {outcome} ({more}): {mutant.name}", flush=True)
            outcomes[mutant.name] = outcome
    return report(outcomes)


def report(outcomes):
    survivors = {name for name, outcome in outcomes.items() if outcome == "survived"}
    mismatches = survivors ^ (KINDS.keys() & outcomes.keys())
    for name in sorted(mismatches):
        print(f"{'Not listed' if name in survivors else 'Listed, and no survivor'}: {name}")
    print(f"Of {len(outcomes)}: {dict(Counter(outcomes.values()))}")
    print(f"The survivors: {dict(Counter(KINDS.get(name, 'not listed') for name in survivors))}")
    return int(bool(mismatches))


if __name__ == "__main__":
    sys.exit(main())
