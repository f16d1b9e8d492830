"""The rules of the `stop` profile."""

from functools import partial

from turnproof.journey import Requirement

_stop = partial(Requirement, profile="stop")
ACP_CANCEL = (("acp", "https://agentclientprotocol.com/protocol/prompt-turn#cancellation"),)
AG_UI_CANCELLED = (
    "ag-ui",
    "https://github.com/ag-ui-protocol/ag-ui/blob/main/docs/spec/1.0/events/lifecycle.mdx#cancelled-runs",
)

REQUIREMENTS = (
    _stop(
        "STOP-01",
        title="Stop ends the running tool",
        symptom="the tool was still at work although its Turn read as stopped",
        text="Once a Turn reads as stopped, its tool's child and grandchild are gone, also if they "
        "ignore polite signals. A tool that is a function is no longer at work.",
        kept="Start each tool in a process group or job, kill all of it, and wait before the Turn "
        "ends. Make a function one that can be cancelled, which a thread cannot.",
    ),
    _stop(
        "STOP-02",
        title="Stop ends detached processes",
        symptom="a process that the command had detached was still running although its Turn read"
        " as stopped",
        text="Once a Turn reads as stopped, a descendant of its tool that left the process group "
        "is gone too.",
        kept="Find descendants by a subreaper, a cgroup, a job object or a mark in the "
        "environment.",
    ),
    _stop(
        "STOP-03",
        title="Stop closes the model's connection",
        symptom="the request to the model was left open",
        text="An interrupt closes the model connection, in mid-stream or before the first byte.",
        kept="Pass the Turn's abort signal to the HTTP client, also before the first byte.",
        protocols=ACP_CANCEL,
    ),
    _stop(
        "STOP-04",
        title="A stopped Turn reads as cancelled",
        severity="minor",
        symptom="the Turn did not end as cancelled",
        text="An interrupted Turn ends once, as cancelled and never as completed, also if the "
        "interrupt follows the send with no gap.",
        kept="Make the abort signal when the send arrives, and let it decide the outcome.",
        protocols=(*ACP_CANCEL, AG_UI_CANCELLED),
    ),
    _stop(
        "STOP-05",
        title="A stale stop spares the next Turn",
        symptom="a stop that had nothing to stop has hit the next Turn",
        text="An interrupt while idle, or for a Turn that has ended, does not touch the next Turn.",
        kept="Give each Turn an abort signal of its own, and drop an interrupt that finds none.",
    ),
    _stop(
        "STOP-06",
        title="Only what was approved runs",
        severity="critical",
        symptom="a tool that needs approval ran unasked, or was not shown as it would run",
        text="A gated tool has no effect before it is allowed, and none after it is denied. What "
        "runs is the exact call that was shown.",
        kept="Bind each request to one call's id and whole input, and await it before running "
        "that call.",
    ),
    _stop(
        "STOP-07",
        title="A stop withdraws open requests",
        symptom="a request for approval has outlived its Turn",
        text="Ending a Turn withdraws its open permission requests. A late allow has no effect.",
        kept="Keep requests with their Turn, and never use a request's id twice.",
    ),
    _stop(
        "STOP-08",
        title="A message during a Turn is not lost",
        symptom="a message that was sent during a Turn was lost or doubled",
        text="A send during a live Turn is refused, or reaches the model exactly once. It is never "
        "dropped in silence.",
        kept="Refuse the send with an error, or queue it and drain the queue when the Turn ends.",
    ),
    _stop(
        "STOP-09",
        title="A crash leaves the conversation whole",
        symptom="the conversation did not come back whole",
        text="After the runtime is killed in mid-Turn and restarted, nothing reads as still "
        "running, no tool runs again, the message is there once, and a new send works.",
        capability="resume",
        kept="Save the message before the model is called, and close any open Turn when loading.",
    ),
    _stop(
        "STOP-10",
        title="Strange output does not hang a Turn",
        symptom="a tool's unusual output kept the Turn from ending",
        text="Tool output in any script or with invalid bytes, under any locale, does not keep the "
        "Turn from settling.",
        kept="Read a tool's output as bytes, and decode it as UTF-8 with replacement.",
    ),
    _stop(
        "STOP-11",
        title="Nothing goes on after a stop",
        symptom="the Turn went on",
        text="At whichever moment a stop lands, the Turn ends soon, and none of its tools or model "
        "requests starts afterwards.",
        since=3,
        kept="Let the one abort signal end every wait of the Turn, its back-off too.",
    ),
    _stop(
        "STOP-12",
        title="Stop cancels MCP calls",
        symptom="the call to an MCP server was not cancelled, or that server could not be used "
        "again",
        text="A stop cancels each MCP call in flight as its transport asks, and the next Turn can "
        "use the server.",
        capability="mcp",
        since=3,
        kept="Pass the abort signal to the MCP client's call, and keep the client open.",
    ),
    _stop(
        "STOP-13",
        title="Stop reaches subagents",
        symptom="a subagent went on working unseen",
        text="A stop reaches the subagents that its Turn started, or they are shown as still live.",
        capability="subagents",
        since=3,
        kept="Run a subagent under its parent's abort signal.",
        protocols=ACP_CANCEL,
    ),
    _stop(
        "STOP-14",
        title="Nothing works on unseen",
        symptom="the Turn went on working with nobody to see or stop it",
        text="When its client goes, a Turn stops, or stays visible and stoppable for the next "
        "client. It never works on unseen.",
        since=3,
        kept="Take the end of the connection for a stop, and wait for the tools before exiting.",
    ),
    _stop(
        "STOP-15",
        title="A stopped tool stays stopped",
        symptom="the next message started the stopped tool again",
        text="A tool that was stopped is not started again by the next message.",
        since=3,
        kept="Give a stopped call a result, so that nothing takes it for work that is left to do.",
    ),
)
