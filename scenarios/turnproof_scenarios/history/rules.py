"""The rules of the `history` profile."""

from functools import partial

from turnproof.journey import Requirement

_history = partial(Requirement, profile="history", since=3)
_ANTHROPIC = "https://platform.claude.com/docs/en"
_OPENAI = "https://developers.openai.com/api/docs/guides"
_GEMINI = "https://ai.google.dev/gemini-api/docs"
_BEDROCK = "https://docs.aws.amazon.com/bedrock/latest/userguide"

REQUIREMENTS = (
    _history(
        "HIST-01",
        title="The provider accepts every request",
        symptom="the agent sent a request that its model's provider refuses",
        text="After any disturbance, every request is one that its provider accepts: each call has "
        "one result in its place, no result lacks a call, ids are unique, and no message is empty "
        "where that is refused.",
        kept="Build each request from the saved messages, and there close or drop every open call.",
        providers=(
            ("Anthropic", f"{_ANTHROPIC}/agents-and-tools/tool-use/handle-tool-calls"),
            ("ChatCompletions", f"{_OPENAI}/function-calling"),
            ("Responses", f"{_OPENAI}/function-calling"),
            ("Gemini", f"{_GEMINI}/function-calling"),
            ("Converse", f"{_BEDROCK}/tool-use.html"),
        ),
    ),
    _history(
        "HIST-02",
        title="The next message is answered",
        symptom="the next message got no answer",
        text="After any disturbance, the next message reaches the model and is answered.",
        kept="Clear the Turn's state on every way out of it, and again when loading.",
    ),
    _history(
        "HIST-03",
        title="Results tell the truth",
        symptom="the model was given a result that does not tell what became of its call",
        text="A result tells the truth. A call that was stopped after it began reads as neither "
        "denied nor successful, and each output is under its own call's id.",
        kept="Save that a call has begun, word each ending in its own way, and pair results by id.",
    ),
    _history(
        "HIST-04",
        title="An effect is remembered",
        symptom="the model was not told of a call that had run",
        text="An effect is not forgotten. A call that ran to its end is in the next request with "
        "its result, also if the Turn was then stopped or failed.",
        kept="Save each result as it comes, and never roll a Turn back past one.",
    ),
    _history(
        "HIST-05",
        title="Signed reasoning goes back unchanged",
        symptom="the agent sent the model's reasoning back in a form that the provider refuses",
        text="Signed or encrypted reasoning goes back unchanged wherever the provider demands it.",
        kept="Keep the provider's blocks as they came and in order, and drop an unsigned one.",
        providers=(
            ("Anthropic", f"{_ANTHROPIC}/build-with-claude/thinking#preserving-thinking-blocks"),
            ("Responses", f"{_OPENAI}/reasoning#keeping-reasoning-items-in-context"),
            ("Gemini", f"{_GEMINI}/thought-signatures"),
            ("Converse", f"{_BEDROCK}/claude-messages-extended-thinking.html"),
        ),
    ),
    _history(
        "HIST-06",
        title="Conversations stay apart",
        symptom="what happened in one conversation reached another",
        text="Two conversations in one runtime share no message, result or permission, and a stop "
        "in one leaves the other alone.",
        capability="conversations",
        kept="Keep messages, requests and the abort signal on the conversation, never in a global.",
    ),
    _history(
        "HIST-07",
        title="An overflow is survived",
        symptom="the conversation did not recover from being too long for the model",
        text="After the provider's overflow error the next request is smaller and valid, and the "
        "conversation goes on. A call and its result stay or go together.",
        capability="compaction",
        kept="Summarise the start, never cut just before a result, and take Anthropic's thinking "
        "out of the messages that stay.",
    ),
    _history(
        "HIST-08",
        title="A tool's output arrives intact",
        symptom="a tool's output did not reach the model intact",
        text="A tool's output reaches the model with its valid text intact, in any script. Invalid "
        "bytes or a huge output do not fail the Turn.",
        kept="Collect bytes, keep both ends of a long output, and decode once, with replacement.",
    ),
    _history(
        "HIST-09",
        title="A client's result reaches the model",
        symptom="the result of a tool that the client ran did not reach the model once",
        text="The result of a tool that the client runs reaches the model once, under its call.",
        capability="client-tools",
        since=4,
        kept="Take every new message of the client's request, and not only its last from the user.",
    ),
    _history(
        "HIST-10",
        title="A call that began is not forgotten",
        symptom="the model was not told of a call that had begun",
        text="A call that had begun when its Turn ended is never dropped. The model is told that "
        "it ran, or that it may have.",
        since=4,
        kept="Save a call before it runs, and close it with a result that says it was cut short.",
    ),
)
