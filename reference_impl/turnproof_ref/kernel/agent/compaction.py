"""Makes room after the provider has found a conversation too long."""

from collections.abc import Sequence

from turnproof_ref.kernel.agent.entries import Answer, Message, Result, Said

_ASK = (
    "Summarise this record of a conversation for the assistant who goes on with it. Keep what the "
    "person wants, what was done, and what is left."
)
_MOST_OF_A_MESSAGE = 2000


def cut_for(history: Sequence[Message]) -> int:
    """How many messages give way to a summary: about the first half, or none if none can."""
    sizes = [len(_in_words(message)) for message in history]
    starts = [n for n, message in enumerate(history) if n and not isinstance(message, Result)]
    enough = (place for place in starts if 2 * sum(sizes[:place]) >= sum(sizes))
    return next(enough, max(starts, default=0))


def request_for_summary(old: Sequence[Message]) -> Said:
    """At most half as long as what it is about, so that it fits where that did not."""
    record = "\n".join(_in_words(message)[:_MOST_OF_A_MESSAGE] for message in old)
    room = max(sum(len(_in_words(message)) for message in old) // 4, _MOST_OF_A_MESSAGE)
    if len(record) > 2 * room:
        record = f"{record[:room]}\n[...]\n{record[-room:]}"
    return Said(f"{_ASK}\n<record>\n{record}\n</record>")


def _in_words(message: Message) -> str:
    if isinstance(message, Answer):
        calls = (f"\nIt called {call.name}: {call.arguments}" for call in message.calls)
        return f"Assistant: {message.text}{''.join(calls)}"
    return f"{'Person' if isinstance(message, Said) else 'Result'}: {message.text}"
