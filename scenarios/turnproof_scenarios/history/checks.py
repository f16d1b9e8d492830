"""What the journeys and the model both check. Only a journey can use `assert`."""

from turnproof.journey import ModelRequest, Provider, Tool
from turnproof_scenarios.crossing.disturbances import PAIRS
from turnproof_scenarios.crossing.moments import told_by

_KEPT = "the call, with its output"
# A batch's results may be saved together, and no rule can ask a killed process to hurry.
KEEP_AN_EFFECT = {name for name, pair in PAIRS.items() if pair.moment.has_an_effect} - {
    "kill-mid-batch"
}


def check_acceptable(provider: Provider) -> None:
    provider.expect("what the provider refuses", provider.objections(), [])


def check_remembered(provider: Provider, request: ModelRequest, tool: Tool) -> None:
    if any(turn.retracted for turn in provider.run.read().turns):
        provider.skip("The client was told that the Turn is left out of the history.")
        return
    result = request.result_of(tool.name)
    told = result.text if result else "no such call with a result"
    has_it = told_by(tool) in told
    provider.expect(
        "what the next request says of the call that ran", _KEPT if has_it else told, _KEPT
    )
