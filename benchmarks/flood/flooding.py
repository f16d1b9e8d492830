"""A catalogue whose cases send a target as much as the benchmark asks for."""

import os

from turnproof.journey import Run, rule, scenario

WHAT, SIZE = os.environ["TURNPROOF_BENCH_FLOOD"], int(os.environ["TURNPROOF_BENCH_SIZE"])
WORDS, HUNDRED_LINES = "Some words.\n", f"{'Some words. ' * 8}\n" * 100
FLOODS = {  # how many messages the person sends, and the pieces of each answer
    "deltas": (1, [WORDS] * SIZE),
    "lines": (1, [HUNDRED_LINES] * (SIZE // 100)),
    "messages": (SIZE, [WORDS]),
    "cases": (1, [WORDS]),
}
CASES = [str(number) for number in range(SIZE if WHAT == "cases" else 1)]


@scenario("stop/flood", CASES, one_store=True)
def flood(run: Run, _number: str) -> None:
    """The person sends messages, and the model answers each in pieces."""
    messages, pieces = FLOODS[WHAT]
    run.start()
    for _ in range(messages):
        turn = run.begin()
        turn.speak(pieces)
        turn.finish()
        with rule("STOP-01"):
            assert run.outcome(turn) == "completed", "nothing stops the Turn"
