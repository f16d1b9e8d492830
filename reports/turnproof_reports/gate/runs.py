"""What the policy makes of one run."""

from turnproof_reports.evidence import PATIENCE_S, Break, Evidence, Result
from turnproof_reports.gate.policy import Policy
from turnproof_reports.prose import failed_rules


def counted(run: Evidence, policy: Policy) -> list[Result]:
    """By the policy's pin, whatever the run was pinned to."""
    return [case for case in run.results if case.since <= (policy.catalogue_version or case.since)]


def is_filtered(run: Evidence) -> bool:
    """`--scenario '*'` is how a command overrules the scenarios of a config."""
    return bool(run.selection.scenarios) and "*" not in run.selection.scenarios


def is_whole(run: Evidence) -> bool:
    return not (is_filtered(run) or run.selection.quick) and run.shard is None


def failures(run: Evidence, policy: Policy) -> dict[str, tuple[Result, Break]]:
    """Each broken rule that closes the gate, with its worst break."""
    closing = {
        rule: [(case, each) for case, each in found if not policy.lets_off(each.failure)]
        for rule, found in failed_rules(run, counted(run, policy)).items()
    }
    return {rule: found[0] for rule, found in closing.items() if found}


def undecided(run: Evidence, policy: Policy) -> list[Result]:
    """A fault that is let off must not hide that its case then came to no end."""

    def is_cut_short(case: Result) -> bool:
        closing = [b for b in case.breaks if b.reason is None and not policy.lets_off(b.failure)]
        return case.outcome == "failed" and case.problem is not None and not closing

    unsure = [c for c in counted(run, policy) if c.outcome == "inconclusive" or is_cut_short(c)]
    return [case for case in unsure if policy.forbid_excused or not case.is_excused]


def is_sound(run: Evidence, policy: Policy) -> bool:
    """Nothing about it calls for another run."""
    troubles = run.problems, run.interrupted, run.baseline_problems, undecided(run, policy)
    is_bound = run.artifact is not None
    return is_bound and is_whole(run) and run.patience_s >= PATIENCE_S and not any(troubles)
