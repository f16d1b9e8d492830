"""When Claude models reason, and which thinking Anthropic refuses to take back.

Every model checks a block's signature. The newest also bind the block to its prefix: the system
prompt, the tools and the messages that came before it. The source is
https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from turnproof.timeline.request import ModelMessage, Objection, Part
from turnproof.witness.model_format import as_object

Placed = list[tuple[int, Part]]
"""The parts of one turn, each with the place of its message."""

_MODEL = re.compile(r"claude-(opus|sonnet|haiku|fable|mythos)-(\d+)(?:[-.](\d)(?!\d))?")
# The provider takes this block of Claude Code's out of the system prompt before it reads that.
_ATTRIBUTION = "x-anthropic-billing-header:"
_INVALID = "Invalid `signature` in `thinking` block"
_BOUND = (
    f"{_INVALID}. The block is bound to a different conversation. Remove the block, or set "
    '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
_MODIFIED = (
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "
    "These blocks must remain as they were in the original response."
)
_MISSING = (
    "Expected `thinking` or `redacted_thinking`, but found `tool_use`. When `thinking` is enabled, "
    "a final `assistant` message must start with a thinking block."
)


class _Signed(NamedTuple):
    """What a signature stands for."""

    text: str | None
    """None if the provider would have left the text out, and so ignores what comes back."""
    model: str
    prefix: list[object]
    previous: str | None
    """The signature of the same model's block before this one."""


class Thinking:
    """The thinking of one request, and of its answer."""

    def __init__(self, body: Any, messages: Sequence[ModelMessage], issued: dict[str, Any]) -> None:
        self._messages, self._issued = messages, issued
        self._model, settings = str(body.get("model", "")), body.get("thinking") or {}
        found = _MODEL.search(self._model)
        version = (int(found[2]), int(found[3] or 0)) if found else (0, 0)
        self.mode = settings.get("type", "adaptive" if version >= (5, 0) else "disabled")
        usual_display = "omitted" if version >= (4, 7) else "summarized"
        self._shows_text = (settings.get("display") or usual_display) == "summarized"
        first_to_bind = (5, 1) if found and found[1] in ("fable", "mythos") else (5, 5)
        on_mismatch = (settings.get("block_binding") or {}).get("prefix_mismatch_behavior")
        self._checks_prefix = version >= first_to_bind and on_mismatch != "drop_block"
        self._head = [_system_prompt(body.get("system")), _tools(body.get("tools") or ())]

    def sign(self, answer: Sequence[Part]) -> None:
        """Takes note of the answer's last part, which is now whole."""
        *earlier, part = answer
        if part.kind == "call":
            self._issued[part.id] = [each.signature for each in earlier if each.signature]
        elif part.kind == "reasoning":
            before = [*self._messages, ModelMessage("assistant", earlier)]
            own = [each.signature for m in before for each in m.parts if self._is_own(each)]
            text, previous = part.text if self._shows_text else None, own[-1] if own else None
            self._issued[part.signature] = _Signed(
                text, self._model, self._prefix(before), previous
            )

    def objections(self, turns: list[Placed]) -> Iterator[Objection]:
        previous = None
        for place, message in enumerate(self._messages):
            for index, part in enumerate(message.parts):
                if part.kind != "reasoning":
                    continue
                signed, where = (
                    self._issued.get(part.signature),
                    f"messages.{place}.content.{index}",
                )
                if not isinstance(signed, _Signed) or signed.text not in (None, part.text):
                    why = "the thinking or its signature is not what was sent"
                    yield Objection(place, why, True, f"{where}: {_INVALID}")
                elif self._checks_prefix and self._is_own(part):
                    # The oldest blocks may be left out, but none between two that are kept.
                    has_a_gap = previous not in (None, signed.previous)
                    if has_a_gap or signed.prefix != self._prefix_at(place, index):
                        why = "what came before its thinking has changed"
                        yield Objection(place, why, True, f"{where}: {_BOUND}", may_be_caught=True)
                    previous = part.signature
        is_in_a_loop = len(turns) > 1 and {part.kind for _, part in turns[-1]} == {"result"}
        if is_in_a_loop and self.mode != "disabled":
            yield from self._incomplete(turns[-2])

    def _incomplete(self, answer: Placed) -> Iterator[Objection]:
        """An answer whose calls are being answered may not lose some of its thinking."""
        calls = [(place, part) for place, part in answer if part.kind == "call"]
        if not (calls and (sent := self._issued.get(calls[0][1].id))):
            return
        kept = [part.signature for _, part in answer if part.kind == "reasoning"]
        (start, first), place = answer[0], calls[0][0]
        why = "its thinking is missing, or out of order"
        if kept and kept[-len(sent) :] != sent:
            yield Objection(place, why, True, f"messages.{place}.content.0: {_MODIFIED}")
        elif self.mode == "enabled" and first.kind != "reasoning":
            # Only manual thinking may not lose all of it, and after a summary even that may.
            is_unchanged = self._issued[sent[0]].prefix == self._prefix_at(start, 0)
            if kept or is_unchanged:
                yield Objection(place, why, True, f"messages.{place}.content.0.type: {_MISSING}")

    def _is_own(self, part: Part) -> bool:
        """Another model's block may be dropped unread, so it is not held against the request."""
        signed = self._issued.get(part.signature)
        return isinstance(signed, _Signed) and signed.model == self._model

    def _prefix_at(self, place: int, index: int) -> list[object]:
        role, parts = self._messages[place]
        return self._prefix([*self._messages[:place], ModelMessage(role, parts[:index])])

    def _prefix(self, messages: Iterable[ModelMessage]) -> list[object]:
        """Only the content counts: not its layout, its outer white space or its cache markers."""
        said = [
            (role, part.id, as_object(part.text) if part.kind == "call" else part.text.strip())
            for role, parts in messages
            for part in parts
            if part.kind != "reasoning" and (part.id or part.text.strip())
        ]
        return [*self._head, *said]


def _system_prompt(system: Any) -> list[str]:
    texts = [block["text"] for block in system] if isinstance(system, list) else [system or ""]
    return [text.strip() for text in texts if text.strip() and not text.startswith(_ATTRIBUTION)]


def _tools(tools: Iterable[Any]) -> dict[str, object]:
    """Their order does not count, and neither does a tool that is loaded only on demand."""
    loaded = (tool for tool in tools if not tool.get("defer_loading"))
    return {str(tool.get("name")): tool | {"cache_control": None} for tool in loaded}
