"""The rules of the `loop` profile."""

from functools import partial

from turnproof.journey import Requirement

_loop = partial(Requirement, profile="loop", since=4)

REQUIREMENTS = (
    _loop(
        "LOOP-01",
        text="Nothing that a person, a tool or a provider does ends the runtime, or keeps it from "
        "opening a new conversation.",
        kept="Catch every error at the edge of its Turn, and keep a Turn's state out of globals.",
    ),
    _loop(
        "LOOP-02",
        text="Every call that was allowed runs, unless the Turn is seen to stop or fail first.",
        kept="Run a call when its allow arrives, and fail the Turn if it cannot be started.",
    ),
)
