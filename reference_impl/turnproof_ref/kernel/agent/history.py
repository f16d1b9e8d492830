"""What the model is told. It is worked out from the entries, so it is valid wherever they end."""

from collections.abc import Iterator, Sequence

from turnproof_ref.kernel.agent.entries import (
    Answer,
    Begun,
    Entry,
    Message,
    Piece,
    Result,
    Said,
    StaleThoughts,
    Summary,
    Text,
    Thought,
)

DENIED = "The person did not allow this call, and nothing ran."
READ_ONLY = "The conversation is in its read-only mode, and nothing ran."
NEVER_BEGAN = "The Turn ended before this call began, and nothing ran."
STOPPED = "This call was stopped after it began. It may have done part of its work."


def history_of(entries: Sequence[Entry]) -> list[Message]:
    messages: list[Message] = []
    for place, entry in enumerate(entries):
        if isinstance(entry, Said):
            messages.append(entry)
        elif isinstance(entry, Answer) and (pieces := worth_keeping(entry.pieces)):
            later = until_the_next_answer(entries, place)
            messages += [Answer(pieces), *results_for(entry, later)]
        elif isinstance(entry, Summary):
            messages[: entry.replaces] = [Said(f"A summary of what came before:\n{entry.text}")]
        # Newer models refuse thinking once anything that came before it has changed.
        if isinstance(entry, Summary | StaleThoughts):
            messages = list(map(_without_thoughts, messages))
    return messages


def _without_thoughts(message: Message) -> Message:
    if not isinstance(message, Answer):
        return message
    return Answer(tuple(piece for piece in message.pieces if not isinstance(piece, Thought)))


def worth_keeping(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Providers refuse blank text, and reasoning that nothing follows."""
    kept = tuple(piece for piece in pieces if not isinstance(piece, Text) or piece.text.strip())
    while kept and isinstance(kept[-1], Thought):
        kept = kept[:-1]
    return kept


def results_for(answer: Answer, later: Sequence[Entry]) -> Iterator[Result]:
    """One for each call, in the order of the calls."""
    results = {entry.call: entry for entry in later if isinstance(entry, Result)}
    for call in answer.calls:
        words = STOPPED if Begun(call.id) in later else NEVER_BEGAN
        yield results.get(call.id) or Result(call.id, words, is_error=True)


def until_the_next_answer(entries: Sequence[Entry], place: int) -> Sequence[Entry]:
    """No further, since some servers use a call's id again."""
    later = range(place + 1, len(entries))
    end = next((n for n in later if isinstance(entries[n], Answer)), len(entries))
    return entries[place + 1 : end]
