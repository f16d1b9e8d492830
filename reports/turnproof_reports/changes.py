"""What became of a rule between two runs: in which case and folder, why, and what to do next."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from turnproof_reports.evidence import SEVERITIES, Break, Evidence, Result, Severity, Standing
from turnproof_reports.grouping import complexity
from turnproof_reports.identity import naming
from turnproof_reports.prose import named, selection_note, sentence_of
from turnproof_reports.saved import Saved
from turnproof_reports.text import shell_command
from turnproof_reports.verdict import cases_of

Kind = Literal[
    "regressed", "proof lost", "broken", "still broken", "not shown fixed", "fixed", "was broken"
]
Run = Saved[Evidence]


class Change(Struct, kw_only=True):
    """One thing that happened in one run, with every rule that it bears on."""

    kind: Kind
    run: str
    folder: str
    cases: dict[str, list[str]]
    """For each rule. The first shows it best."""
    cases_in: str
    """The folder that has those cases. It is an earlier one if this run left them out."""
    why: str
    next_step: str
    command: str | None = None
    severity: Severity | None = None


class _Loss(NamedTuple):
    why: str
    next_step: str
    command: str | None


def breaking(rule: str, run: Run, label: str, *, before: Standing | None, is_last: bool) -> Change:
    found = _breaks_of(rule, run.report)
    kinds: dict[Standing | None, Kind] = {"enforced": "regressed", "violated": "still broken"}
    worst = found[0][1]
    known = f" The baseline knows it: {worst.reason}" if worst.reason else ""
    return Change(
        kind=kinds.get(before, "broken") if is_last else "was broken",
        run=label,
        folder=str(run.path),
        cases={rule: [case.id for case, _ in found]},
        cases_in=str(run.path),
        why=sentence_of(worst) + known,
        next_step="Read what happened, and mend it." if is_last else "See what this run did.",
        command=_finding(rule, run),
        severity=worst.failure.severity,
    )


def fixing(rule: str, run: Run, label: str, earlier: Run) -> Change:
    found = _breaks_of(rule, earlier.report)
    stale = " If your baseline lists it, take that entry out." if found[0][1].reason else ""
    return Change(
        kind="fixed",
        run=label,
        folder=str(run.path),
        cases={rule: [case.id for case, _ in found]},
        cases_in=str(run.path),
        why=f"This no longer happens: {sentence_of(found[0][1])}",
        next_step=f"There is nothing to mend.{stale} This tells what used to go wrong:",
        command=_finding(rule, earlier),
    )


def losing(
    rule: str, run: Run, label: str, earlier: Run, owed: Sequence[str], *, was_proved: bool
) -> Change:
    """`owed` has the cases that decided the rule before, and that have not held now."""
    results = run.report.results
    present = [case for case in results if case.id in owed] or [
        case for case in cases_of(rule, results) if rule not in case.held
    ]
    if present:
        loss = _loss_in(present[0], rule, run)
        cases = [case.id for case in present if _loss_in(case, rule, run).why == loss.why]
    else:
        cases = list(owed) or [case.id for case in cases_of(rule, earlier.report.results)]
        loss = _loss_by_absence(cases[0], run, earlier)
    return Change(
        kind="proof lost" if was_proved else "not shown fixed",
        run=label,
        folder=str(run.path),
        cases={rule: cases},
        cases_in=str((run if present else earlier).path),
        why=loss.why,
        next_step=loss.next_step,
        command=loss.command,
    )


def together(changes: Sequence[Change]) -> list[Change]:
    """One cause is told once, though a target that does not start loses the proof of every rule."""
    merged: dict[object, Change] = {}
    for each in changes:
        key = each.kind, each.run, each.why, each.next_step, each.cases_in, each.severity
        merged.setdefault(key, each).cases.update(each.cases)
    return sorted(
        merged.values(),
        key=lambda it: (get_args(Kind).index(it.kind), SEVERITIES.index(it.severity or "major")),
    )


def _breaks_of(rule: str, run: Evidence) -> list[tuple[Result, Break]]:
    found = [(case, each) for case in run.results for each in case.breaks if each.rule == rule]
    return sorted(found, key=lambda pair: (pair[1].failure.rank, complexity(pair)))


def _finding(rule: str, run: Run) -> str:
    return shell_command(["turnproof", "finding", rule, str(run.path)])


def _loss_in(case: Result, rule: str, run: Run) -> _Loss:
    again = naming(run.report.target, case.again) or None
    if case.problem:
        why = f"The case came to no verdict. {case.problem.cause}"
        return _Loss(why, f"{case.problem.next_step} Then repeat the case:", again)
    if reason := case.skipped.get(rule) or (case.outcome == "not-applicable" and case.reason):
        advice = "If the target should still have that, put it back, and repeat the case:"
        return _Loss(f"The rule's checks no longer apply. {reason}", advice, again)
    if case.breaks:
        other = case.breaks[0].rule
        why = (
            f"The case broke {named(other, run.report.title_of(other))} before it had checked this."
        )
        return _Loss(why, f"Mend what breaks {other} first:", _finding(other, run))
    return _Loss("The case no longer checks the rule.", "Run both with one catalogue.", None)


def _loss_by_absence(case_id: str, run: Run, earlier: Run) -> _Loss:
    now, then = run.report, earlier.report
    case = next((each for each in then.results if each.id == case_id), None)
    profile = case_id.partition("/")[0]
    chosen = then.selection
    given = [("profile", chosen.profiles), ("scenario", chosen.scenarios), ("store", chosen.stores)]
    flags = [f"--{flag}={name}" for flag, names in given for name in names]
    flags += ["--quick"] if chosen.quick else []
    words = shell_command([*flags, "--out", "turnproof-again", "--keep"])
    command = naming(now.target, now.target.again).replace("{flags}", words)
    repeat = f"test this version on the cases of {earlier.path}, and compare that run instead:"
    if now.problems and not now.results:
        problem = now.problems[0]
        return _Loss(f"No case ran. {problem.cause}", f"{problem.next_step} Then {repeat}", command)
    put_back = f"If that is a mistake, put it back. Then {repeat}"
    if profile in then.target.profiles and profile not in now.target.profiles:
        return _Loss(f"The target no longer declares the profile {profile}.", put_back, command)
    if case and case.store not in now.target.stores:
        return _Loss(f"The target no longer declares the store {case.store}.", put_back, command)
    if now.selection.profiles and profile not in now.selection.profiles:
        limit = f"This run is limited to the profiles {', '.join(now.selection.profiles)}."
    elif now.selection != then.selection or now.shard:
        limit = selection_note(now) or "This run has only the target's usual stores."
    elif (now.catalogue and now.catalogue.sha256) != (then.catalogue and then.catalogue.sha256):
        why = "The case was not run, and the runs used different catalogues."
        return _Loss(why, "Test both versions with one release of turnproof.", None)
    else:
        why = "The case was not planned, since the target's stores or capabilities have changed."
        return _Loss(why, put_back, command)
    return _Loss(f"The case was not run. {limit}", f"To settle it, {repeat}", command)
