"""`turnproof-ref intent gate` and `intent classify`, which answer each line of their input."""

import codecs
import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Annotated

import msgspec

from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.intent.checkpoints import MAX_CORRECTION
from turnproof_ref.kernel.intent.items import MAX_ITEMS, settled
from turnproof_ref.kernel.problems import Refused
from turnproof_ref.surfaces.answers import Answer, BadUsage, failure, failure_of
from turnproof_ref.surfaces.intent.text_gate import TextGate
from turnproof_ref.surfaces.words import harmless

MAX_LINE = 1024 * 1024

_Text = Annotated[str, msgspec.Meta(max_length=MAX_CORRECTION)]


class _Case(msgspec.Struct):
    intent: Annotated[tuple[_Text, ...], msgspec.Meta(max_length=MAX_ITEMS)]
    utterance: _Text


def stream_command(args: Namespace) -> Answer:
    if args.command == "intent classify":
        return _classify()
    with closing(Runtime.open(args.dir.absolute())) as runtime, suppress(KeyboardInterrupt):
        gate = TextGate(Steering(runtime))
        _print(gate_answer(gate, None), as_json=args.json)
        for line in filter(str.strip, _lines()):
            _print(answer := gate_answer(gate, line), as_json=args.json)
            if answer["approved"] and not args.json:  # a program may want to correct it later
                break
        if gate.shown.status == "approved":
            return {"ok": True, "was_streamed": True}
    return failure("unapproved", "The input ended with the lock on.", "Reply APPROVE to lift it.")


def gate_answer(gate: TextGate, line: str | None) -> Answer:
    answer: Answer = {"ok": True}
    try:
        if line is not None and gate.take(line) is None:
            answer = failure("invalid", "That is none of the replies, so nothing has changed.", "")
    except Refused as refused:
        answer = failure_of(refused)
    prompt = gate.show()
    return answer | {"prompt": prompt, "approved": answer["ok"] and gate.shown.status == "approved"}


def _print(answer: Answer, *, as_json: bool) -> None:
    if as_json:
        print(msgspec.json.encode(answer).decode(), flush=True)
        return
    lines = [*filter(None, [answer.get("cause")]), *answer["prompt"]]
    print("\n".join(map(harmless, lines)), end="\n\n", flush=True)


def _classify() -> Answer:
    from turnproof_ref.kernel.corrections.reader import read

    for number, line in enumerate(_lines(), 1):
        if not line.strip():
            continue
        try:
            case = msgspec.json.decode(line, type=_Case)
        except (msgspec.DecodeError, RecursionError) as error:
            shape = 'Give each line as {"intent": ["an item"], "utterance": "the words"}.'
            raise BadUsage(f"Line {number}: {error}.", shape) from None
        reading = settled(read(case.intent, case.utterance), None, len(case.intent))
        shown = {"operation": reading.operation, "removed": reading.edit.touched}
        print(msgspec.json.format(msgspec.json.encode(shown), indent=0).decode(), flush=True)
    return {"ok": True, "was_streamed": True}


def _lines() -> Iterator[str]:
    """PowerShell pipes UTF-16, or UTF-8 with a BOM."""
    raw = sys.stdin.buffer
    assert isinstance(raw, io.BufferedReader)
    is_wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    text = io.TextIOWrapper(raw, "utf-16" if is_wide else "utf-8-sig", "replace")
    while line := text.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise BadUsage("A line is past the limit of a million characters.", "Shorten it.")
        yield line
