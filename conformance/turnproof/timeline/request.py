"""A request to the model, in no provider's format."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]


class Part(Struct):
    """A piece of a message, or of the model's answer."""

    kind: Literal["text", "reasoning", "call", "result"]
    text: str = ""
    """For a call, its arguments as JSON."""
    id: str = ""
    """For a result, that of its call."""
    name: str = ""
    """The tool that is called."""
    signature: str = ""
    """What the provider knows reasoning again by."""
    is_error: bool = False
    """A result is marked as a failure, in a format that can do so."""


class ModelMessage(NamedTuple):
    role: Role
    parts: Sequence[Part]

    def of_kind(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]


class ModelRequest(Struct):
    """The conversation as the model received it."""

    messages: Sequence[ModelMessage]
    """Each has a `role` and `parts`."""
    has_tools: bool
    streams: bool
    model: str = ""
    wants_reasoning: bool = False
    """The provider would answer it with signed reasoning."""
    tools: Mapping[str, Any] = {}
    """Those that it offers, by name, with the schema of their parameters."""
    wants_json: bool = False
    """It asks for an answer that fits a schema."""

    @property
    def size(self) -> int:
        """The characters of the conversation, without the system prompt."""
        spoken = (message for message in self.messages if message.role != "system")
        return sum(len(part.text) for message in spoken for part in message.parts)

    def parts(self, kind: str) -> list[Part]:
        """All the parts of that kind: `text`, `reasoning`, `call` or `result`."""
        return [part for message in self.messages for part in message.of_kind(kind)]

    def said_by(self, role: Role) -> str:
        """The text of that role's messages, with a line for each."""
        texts = (message.of_kind("text") for message in self.messages if message.role == role)
        return "\n".join("".join(part.text for part in parts) for parts in texts)

    def result_of(self, word: str) -> Part | None:
        """The result, found by its id, of the first call that has the word in its arguments."""
        return next(iter(self.results_of(word)), None)

    def results_of(self, word: str) -> list[Part]:
        """The results of all such calls."""
        wanted: set[str] = set()
        results = []
        for part in (part for message in self.messages for part in message.parts):
            if part.kind == "call" and word in part.text:
                wanted.add(part.id)
            elif part.kind == "result" and part.id in wanted:
                wanted.remove(part.id)
                results.append(part)
        return results


class Objection(NamedTuple):
    """Why the provider would refuse a request."""

    message: int
    """The place of the message that is at fault, from 0."""
    why: str
    is_about_reasoning: bool = False
    provider_says: str = ""
    """The provider's own message. A client may recognise it, and recover."""
    code: str | None = None
    """The provider's code for it, in a format that has such codes."""
    status: int = 400
    may_be_caught: bool = False
    """The provider advises catching it and asking again. A client that does is not at fault."""

    @property
    def in_full(self) -> str:
        """The message of the error: the provider's words, and then ours."""
        return f"{self.provider_says} (messages.{self.message}: {self.why})".strip()
