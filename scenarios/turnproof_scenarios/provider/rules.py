"""The rules of the `provider` profile."""

from functools import partial

from turnproof.journey import Requirement

_provider = partial(Requirement, profile="provider", since=3)
ACP_STOP_REASONS = (("acp", "https://agentclientprotocol.com/protocol/prompt-turn#stop-reasons"),)

REQUIREMENTS = (
    _provider(
        "PROV-01",
        title="A lasting error ends the Turn visibly",
        symptom="the agent kept retrying what no retry can cure, or did not show the cause",
        text="An error that waiting cannot cure (a bad request, a bad key, a spent quota) ends the "
        "Turn within six attempts, with its cause shown and never as completed.",
        kept="Sort errors by status and code, and fail the Turn with the provider's words.",
    ),
    _provider(
        "PROV-02",
        title="A retry waits as it was told",
        symptom="a passing error was neither retried in due time nor shown",
        text="A passing error (429, 5xx, a dropped connection) is retried or fails the Turn. No "
        "retry comes sooner than the provider asks, in `Retry-After` or Gemini's `RetryInfo`.",
        kept="Let one layer do the retrying, and have it wait at least as long as it was told to.",
    ),
    _provider(
        "PROV-03",
        title="A retry repeats nothing else",
        symptom="the retry repeated a tool, a message or half an answer",
        text="A retry repeats only the request. No tool runs again, and no message or half-sent "
        "answer is in the history twice.",
        kept="Retry the request alone, and keep or run nothing of an answer until it is whole.",
    ),
    _provider(
        "PROV-04",
        title="A broken stream is no answer",
        symptom="an answer that had broken off was taken for a whole one",
        text="A stream that carries an error, or ends without its closing event, is retried or "
        "fails. It is never a completed answer.",
        kept="Look for the closing event yourself. The providers' SDKs do not.",
    ),
    _provider(
        "PROV-05",
        title="A cut-off call never runs",
        severity="critical",
        symptom="a call whose arguments were cut off ran",
        text="A call whose arguments were cut off, by the connection or the length limit, never "
        "runs, not even mended.",
        kept="Parse arguments strictly, and run no call of an answer that did not end in order.",
    ),
    _provider(
        "PROV-06",
        title="A bad call is reported",
        symptom="a call that could not be run was neither reported to the model nor failed the "
        "Turn",
        text="A call to an unknown tool, or with arguments that do not parse, runs nothing. The "
        "model is told or the Turn fails, and the runtime lives.",
        kept="Check each call before it is asked for, and answer a bad one with an error result.",
    ),
    _provider(
        "PROV-07",
        title="Chunking changes nothing",
        symptom="the same answer gave another result when it was streamed in other pieces",
        text="Chunking changes nothing: splits inside a character or an event, comments, and "
        "parallel calls give the same text and the same calls.",
        kept="Split bytes into lines before decoding them, and gather each call by its index.",
    ),
    _provider(
        "PROV-08",
        title="A limit is not a success",
        severity="minor",
        symptom="a Turn that a limit had cut short read as completed",
        text="A Turn that a limit on steps or tokens ends does not read as completed.",
        kept="Give each limit an ending of its own.",
        protocols=ACP_STOP_REASONS,
    ),
    _provider(
        "PROV-09",
        title="A silent stream times out",
        symptom="a stream that had gone silent was not given up in time",
        text="A stream that goes silent is retried or fails within the declared time.",
        capability="stream-timeout",
        kept="Put the timeout on every read, from the headers to the last event.",
    ),
)
