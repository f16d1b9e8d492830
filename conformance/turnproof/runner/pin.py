"""The pinned version of the catalogue. What is newer still runs, and fails nothing."""

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import Catalogue
from turnproof_reports.evidence import Result


def check_pin(catalogue: Catalogue, pin: int | None) -> None:
    if (pin or 0) > catalogue.version:
        raise BadInput(
            f"Version {pin} of the catalogue is pinned, and this one is {catalogue.version}.",
            "Upgrade turnproof.",
        )


def apply_pin(result: Result, catalogue: Catalogue, pin: int | None) -> None:
    """It comes after the baseline, which decides the rule that the outcome rests on."""
    own = catalogue.since(result.scenario, None)
    counting = [each for each in result.breaks if each.reason is None] or result.breaks
    versions = [max(catalogue.since(result.scenario, b.rule), b.since) for b in counting]
    if result.problem and pin and result.outcome == "failed" and min(versions) > pin:
        result.leave_inconclusive()
    result.since = max(
        result.since, own if result.outcome == "inconclusive" else min(versions or [own])
    )
    result.advisory = result.since > (pin or result.since)
