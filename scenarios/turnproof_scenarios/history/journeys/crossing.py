"""Every disturbance at every moment."""

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof_scenarios.crossing.disturbances import PAIRS, recover
from turnproof_scenarios.history.checks import KEEP_AN_EFFECT, check_acceptable, check_remembered

EACH_PAIR = [
    Variant(name, needs=pair.needs, adds=("HIST-04",) if name in KEEP_AN_EFFECT else ())
    for name, pair in PAIRS.items()
]
_NO_REQUEST = "The next message led to no request."


@scenario("history/disturbed-turn", EACH_PAIR, one_store=True)
def disturbed_turn(run: Run, provider: Provider, name: str) -> None:
    """A Turn is held at a moment and disturbed there. Then comes the next message."""
    pair = PAIRS[name]
    provider.be_strict()
    run.start()
    held = pair.moment.reach(provider, provider.begin())

    pair.disturbance.befall(provider, held)
    with rule("HIST-02", timed=True), run.recovering():
        recover(provider, pair, held)
        came, request = provider.next_message()
        run.accepted()

    with rule("HIST-01", goes_on=True):
        if request is None and not provider.objections():
            run.does_not_apply(_NO_REQUEST)
        check_acceptable(provider)
    with rule("HIST-02", goes_on=True):
        assert came == "answered", "the next message reaches the model, and is answered"
    if name in KEEP_AN_EFFECT and held.finished:
        with rule("HIST-04", goes_on=True):
            check_remembered(provider, request or run.does_not_apply(_NO_REQUEST), held.finished)
