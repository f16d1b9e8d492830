"""The pinned version of the catalogue. What is newer still runs, and fails nothing."""

from turnproof.catalogue.loading import Catalogue
from turnproof.errors import BadInput
from turnproof_reports.evidence import Result


def check_pin(catalogue: Catalogue, pin: int | None) -> None:
    if (pin or 0) > catalogue.version:
        raise BadInput(
            f"Version {pin} of the catalogue is pinned, and this one is {catalogue.version}.",
            "Upgrade turnproof.",
        )


def apply_pin(result: Result, catalogue: Catalogue, pin: int | None) -> None:
    """It comes after the baseline, which decides the rule that the outcome rests on."""
    others = (each.rule for each in result.also if each.reason is None)
    oldest = min(catalogue.since(result.scenario, rule) for rule in [result.violated, *others])
    result.since = max(result.since, oldest)
    result.advisory = result.since > (pin or result.since)
