"""The rules of the `stop` profile."""

from functools import partial

from turnproof.journey import Requirement

_stop = partial(Requirement, profile="stop")

REQUIREMENTS = (
    _stop(
        "STOP-01",
        text="Once a Turn reads as stopped, its tool's child and grandchild are gone, also if they "
        "ignore polite signals.",
    ),
    _stop(
        "STOP-02",
        text="Once a Turn reads as stopped, a descendant of its tool that left the process group "
        "is gone too.",
    ),
    _stop(
        "STOP-03",
        text="An interrupt closes the model connection, in mid-stream or before the first byte.",
    ),
    _stop(
        "STOP-04",
        text="An interrupted Turn ends once, as cancelled and never as completed, also if the "
        "interrupt follows the send with no gap.",
    ),
    _stop(
        "STOP-05",
        text="An interrupt while idle, or for a Turn that has ended, does not touch the next Turn.",
    ),
    _stop(
        "STOP-06",
        text="A gated tool has no effect before it is allowed, and none after it is denied. What "
        "runs is the exact call that was shown.",
    ),
    _stop(
        "STOP-07",
        text="Ending a Turn withdraws its open permission requests. A late allow has no effect.",
    ),
    _stop(
        "STOP-08",
        text="A send during a live Turn is refused, or reaches the model exactly once. It is never "
        "dropped in silence.",
    ),
    _stop(
        "STOP-09",
        text="After the runtime is killed in mid-Turn and restarted, nothing reads as still "
        "running, no tool runs again, the message is there once, and a new send works.",
        capability="resume",
    ),
    _stop(
        "STOP-10",
        text="Tool output in any script or with invalid bytes, under any locale, does not keep the "
        "Turn from settling.",
    ),
)
