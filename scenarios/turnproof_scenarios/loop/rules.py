"""The rules of the `loop` profile."""

from functools import partial

from turnproof.journey import Requirement

_loop = partial(Requirement, profile="loop", since=4)

REQUIREMENTS = (
    _loop(
        "LOOP-01",
        title="The runtime lives on",
        symptom="the agent died, or could not start a new conversation",
        text="Nothing that a person, a tool or a provider does ends the runtime, or keeps it from "
        "opening a new conversation.",
        kept="Catch every error at the edge of its Turn, and keep a Turn's state out of globals.",
    ),
    _loop(
        "LOOP-02",
        title="An approved call runs",
        symptom="a call that was approved never ran",
        text="Every call that was allowed runs, unless the Turn is seen to stop or fail first.",
        kept="Run a call when its allow arrives, and fail the Turn if it cannot be started.",
    ),
    _loop(
        "LOOP-03",
        title="A finished command returns",
        symptom="a command had exited, and the agent kept waiting because a background process "
        "still held its output",
        text="A call has its result soon after its command has exited, whatever still holds its "
        "pipes.",
        kept="Wait for the command's exit, and then only briefly for the end of its output.",
    ),
    _loop(
        "LOOP-04",
        title="A failing call is not repeated for ever",
        symptom="the model made the same failing call 200 times, and the agent neither stopped "
        "nor asked the person",
        text="With default settings, a Turn in which one call fails again and again ends, or asks "
        "the person, within a bound.",
        kept="Count the failures of the same call in a row, or have a step limit by default.",
    ),
    _loop(
        "LOOP-05",
        title="Compaction comes to an end",
        symptom="shortening the conversation restarted the Turn, or never ended",
        text="Compaction does not restart a Turn that the model has ended, and is bounded if it "
        "frees nothing.",
        capability="compaction",
        kept="Compact before a request that is due anyway, and at most a few times for each.",
    ),
    _loop(
        "LOOP-06",
        title="A failure reads as a failure",
        symptom="a tool's failure did not reach the model as one",
        text="A tool's failure reaches the model as a failure, with what the tool said. A tool "
        "that is not repeatable is not tried again unasked.",
        kept="Give the model the exit status or the error with the output, and let it decide.",
    ),
)
