"""What runs and fails nothing: a case past the pinned catalogue, or a fault below the floor."""

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import Catalogue
from turnproof_reports.evidence import SEVERITIES, Result, Severity


def check_pin(catalogue: Catalogue, pin: int | None) -> None:
    if (pin or 0) > catalogue.version:
        raise BadInput(
            f"Version {pin} of the catalogue is pinned, and this one is {catalogue.version}.",
            "Upgrade turnproof.",
        )


def apply_pin(
    result: Result, catalogue: Catalogue, pin: int | None, floor: Severity = "minor"
) -> None:
    """It comes after the baseline, which decides the rule that the outcome rests on."""
    own = catalogue.since(result.scenario, None)
    counting = [each for each in result.breaks if each.reason is None] or result.breaks
    versions = [max(catalogue.since(result.scenario, b.rule), b.since) for b in counting]
    ranks = [b.failure.rank for b, it in zip(counting, versions, strict=True) if it <= (pin or it)]
    is_mild = min(ranks, default=0) > SEVERITIES.index(floor)
    if result.problem and result.outcome == "failed" and (is_mild or not ranks):
        result.leave_inconclusive()
    result.since = max(
        result.since, own if result.outcome == "inconclusive" else min(versions or [own])
    )
    result.is_let_off = is_mild and result.outcome == "failed"
    result.advisory = result.is_let_off or result.since > (pin or result.since)
