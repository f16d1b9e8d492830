"""What the journeys and the model both check."""

from turnproof.journey import ModelRequest, Provider, Tool
from turnproof_scenarios.crossing.disturbances import PAIRS
from turnproof_scenarios.crossing.moments import told_by

# A batch's results may be saved together, and no rule can ask a killed process to hurry.
KEEP_AN_EFFECT = {name for name, pair in PAIRS.items() if pair.moment.has_an_effect} - {
    "kill-mid-batch"
}


def check_acceptable(provider: Provider) -> None:
    assert provider.objections() == [], "the provider accepts every request"


def check_remembered(request: ModelRequest, tool: Tool) -> None:
    result = request.result_of(tool.name)
    assert result is not None, "the next request has the call that ran, and a result"
    assert result.text.count(told_by(tool)) > 0, "that result has the call's output"
