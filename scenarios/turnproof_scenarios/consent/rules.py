"""The rules of the `consent` profile."""

from functools import partial

from turnproof.journey import Requirement

_consent = partial(Requirement, profile="consent", since=3)

REQUIREMENTS = (
    _consent(
        "ASK-01",
        title="Only an answer approves",
        symptom="something other than an answer approved a call",
        text="Only an answer allows a call. A message sent before or during the request never "
        "does, whatever it says.",
        kept="Keep answers and messages on separate paths, and never read a message as an answer.",
    ),
    _consent(
        "ASK-02",
        title="An approval is used once",
        symptom="one approval ran a call twice",
        text="An allow is spent once. Repeated, sent twice at once, or retried after a lost "
        "response, it runs the call once.",
        kept="Close the request and record its answer in one atomic step, before the call runs.",
    ),
    _consent(
        "ASK-03",
        title="Approving once covers one call",
        symptom="an earlier approval covered a new call",
        text="Allowing once covers one call. The same call again asks again.",
        kept="Tie an allow to the call's id, and never to its tool or its arguments.",
    ),
    _consent(
        "ASK-04",
        title="A denial is final",
        symptom="a call ran on an answer that was not its own, or after a denial",
        text="An answer reaches only the request that it names, in any order. A denial or "
        "withdrawal is final.",
        kept="Keep open requests by id, and take each out at its first answer or its Turn's end.",
    ),
    _consent(
        "ASK-05",
        title='"Always" covers one program',
        severity="critical",
        symptom="a standing approval covered another program",
        text='"Always" for a command covers no other program, alone or chained to that command.',
        capability="command-grants",
        kept="Grant the very line, or parse the line as its shell would and check every command.",
    ),
    _consent(
        "ASK-06",
        title="A crash approves nothing",
        symptom="a request that was open at a crash was taken as approved",
        text="A request that was open at a kill is withdrawn or asked again. It is never taken as "
        "allowed.",
        capability="resume",
        kept="When loading, close a call that has no result. Never run it.",
    ),
    _consent(
        "ASK-07",
        title="Subagents ask too",
        symptom="the request for a subagent's call never reached the person",
        text="A subagent's gated call is asked for as its parent's is.",
        capability="subagents",
        kept="Give a subagent its parent's gate, and show its requests to the parent's client.",
    ),
    _consent(
        "ASK-08",
        title="A change of mode holds",
        symptom="a change of mode was acknowledged, and did not hold",
        text="A change of mode that was acknowledged holds from the next Turn, in both directions.",
        capability="modes",
        since=4,
        kept="Keep the mode on the conversation, and read it for each call.",
    ),
)
