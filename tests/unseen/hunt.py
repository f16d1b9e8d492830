"""`python tests/unseen/hunt.py FILE [NAME...]` counts the faults that a default run catches.

Each fault meets the cases of a default run, with those of its own profile first, and the run ends
at the first break. So a fault that is caught costs seconds, and one that is missed a whole run.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)

from turnproof.base.errors import Inconclusive
from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.greeting import greet, with_identity
from turnproof.runner.isolated import run_isolated
from turnproof.runner.machine import default_workers
from turnproof.runner.plan import plan
from turnproof.runner.schedule import Schedule
from turnproof.runner.target import target_for
from turnproof_reports.evidence import Selection
from unseen.copies import faults_in, preset_for

AIM = 34 / 40


def first_break(fault):
    """Gives the case and its break, or None."""
    catalogue = load_catalogue()
    profile = catalogue.requirements[fault["rule"]].profile
    with scratch_folder() as folder:
        preset = preset_for(folder, fault["design"], fault["edit"])
        launch = target_for(f"acp:{preset}", (), folder).prepare(print)
        launch = with_identity(launch, identity := greet(launch))
        stages = [[], [], [], []]
        for case in plan(catalogue, identity, Selection()):
            is_own = case.scenario.startswith(f"{profile}/")
            stage = (
                (1 if is_own else 2) if case.is_long else 0 if fault["rule"] in case.rules else 3
            )
            stages[stage] += [case] if case.lacks is None else []
        for cases in filter(None, stages):
            schedule = Schedule(cases, default_workers(), fills_idle_cores=True)
            with closing(run_isolated(launch, schedule)) as endings:
                for finished in endings:
                    if breaks := finished.result.breaks:
                        return finished.result.id, min(
                            breaks, key=lambda b: b.rule != fault["rule"]
                        )
    return None


def report(fault):
    try:
        found, why = first_break(fault), ""
    except Inconclusive as error:
        found, why = None, error.cause
    how = f"{found[1].rule} in {found[0]}: {found[1].failure.got:.160}" if found else why
    print(f"{'caught' if found else 'MISSED'} {fault['name']} ({fault['rule']}) {how}", flush=True)
    return found and found[1].rule


def main(file, *names):
    faults = [each for each in faults_in(file) if not names or each["name"] in names]
    with ThreadPoolExecutor(2) as pool:
        rules = list(pool.map(report, faults))
    own = sum(rule == fault["rule"] for rule, fault in zip(rules, faults, strict=True))
    caught = sum(map(bool, rules))
    print(f"{caught} of {len(faults)} are caught, {own} of them under the rule that they name.")
    return caught < AIM * len(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
