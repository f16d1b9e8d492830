"""Every disturbance at every moment."""

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof_scenarios.crossing.disturbances import PAIRS, recover

# A batch's results may be saved together, and no rule can ask a killed process to hurry.
KEEP_AN_EFFECT = {name for name, pair in PAIRS.items() if pair.moment.has_an_effect} - {
    "kill-mid-batch"
}
EACH_PAIR = [
    Variant(name, needs=pair.needs, adds=("HIST-04",) if name in KEEP_AN_EFFECT else ())
    for name, pair in PAIRS.items()
]


@scenario("history/disturbed-turn", EACH_PAIR, proves=("HIST-01", "HIST-04"), one_store=True)
def disturbed_turn(run: Run, provider: Provider, name: str) -> None:
    """A Turn is held at a moment and disturbed there. Then comes the next message."""
    pair = PAIRS[name]
    provider.be_strict()
    run.start()
    held = pair.moment.reach(provider, provider.begin())

    pair.disturbance.strike(provider, held)
    with rule("HIST-02", timed=True), run.recovering():
        recover(provider, pair, held)
        came, _ = provider.next_message()
        assert came == "answered", "the next message reaches the model, and is answered"
