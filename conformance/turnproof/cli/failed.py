"""`run --failed`: the cases of an earlier run that are still to be settled."""

from pathlib import Path

from turnproof.base.errors import BadInput
from turnproof.cli.console import say
from turnproof.cli.folders import refusing_the_unusable
from turnproof.cli.options import Settings
from turnproof_reports.earlier import Reach, kept_runs, measure
from turnproof_reports.evidence import Selection, Target
from turnproof_reports.saved import load_evidence


def failures_in(folder: Path, settings: Settings) -> tuple[Selection, Target, bool]:
    """--profile and --store narrow them. An interrupted run's are all that it did not reach.

    Also gives whether one broke only after other cases, so that their order matters.
    """
    folder = _last_with_cases(folder)
    with refusing_the_unusable():
        earlier = load_evidence(folder).report
    asked = settings.selection()
    cases = [
        case
        for case in earlier.results
        if case.outcome in ("failed", "inconclusive") and not case.is_excused
        if not asked.stores or case.store in asked.stores
        if not asked.profiles or case.scenario.partition("/")[0] in asked.profiles
    ]
    if not cases:
        which = "selected case" if asked.stores or asked.profiles else "case"
        raise BadInput(
            f"No {which} failed or was inconclusive in {folder}.", "Run without --failed."
        )
    selection = settings.selection([name for case in cases for name in (*case.after, case.id)])
    selection.stores = tuple(dict.fromkeys(case.store for case in cases))
    return selection, earlier.target, any(case.after for case in cases)


def _last_with_cases(folder: Path) -> Path:
    """A run that was killed, or whose target did not start, has settled none of the failures."""
    runs = (path for path in [folder, *kept_runs(folder)] if measure(path)[0] > Reach.NO_CASES)
    if (found := next(runs, folder)) != folder:
        say(f"The last run in {folder} has no cases, so the list is that of {found}.")
    return found
