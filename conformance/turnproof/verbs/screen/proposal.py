"""For `doctor`: shows a terminal program's screen in each state, and proposes its patterns."""

import re
from collections.abc import Iterable, Sequence

from turnproof.base.errors import Inconclusive
from turnproof.session.verb_group import HINT, LINK
from turnproof.verbs.runs.turn import Turn
from turnproof.verbs.screen.driver import Screen
from turnproof.verbs.screen.reading import DRAWING, State, matches, state_of
from turnproof.witness.hints import hints

_Lines = Sequence[str]
_NAMES: dict[State, str] = {"asking": "asking", "working": "working", "your_move": "ready"}
_PHRASE = re.compile(r"(?<![\w/.-])[^\W\d_]+(?:[ +,'][^\W\d_]+)*(?![\w/-])")
_OURS = re.compile(r"Handle|msg|job|Done|so far|[Ww]itness|python|A test")
_TELLING = {
    "asking": re.compile(r"(?i)allow|permission|approve|proceed|would you|do you"),
    "working": re.compile(r"(?i)interrupt|cancel|stop|abort|working"),
    "your_move": re.compile(r"(?i)your move|ready"),
}
_MOST_LINES = 14


def show_each_state(screen: Screen) -> None:
    samples, witness = _samples(screen), screen.witness
    words, is_all_read = screen.identity.screen, True
    assert words is not None
    for state, each in samples.items():
        is_read = all(state_of(sample, words) == state for sample in each)
        is_all_read &= is_read
        verdict = "which its pattern matches" if is_read else "which the patterns do not read so"
        picture = _picture(each[-1])
        witness.note(
            LINK if is_read else HINT, f"Its screen when {_NAMES[state]}, {verdict}:{picture}"
        )
    if not is_all_read:
        found = {name: _pattern_for(state, samples) for state, name in _NAMES.items()}
        table = "".join(f"\n{name} = {_quoted(it)}" for name, it in found.items() if it)
        lacking = [_NAMES[state] for state in samples if not found[_NAMES[state]]]
        rest = f"\n# No words tell {' or '.join(lacking)} from the rest." if lacking else ""
        witness.note(HINT, f"These patterns fit those screens:\n[screen]{table}{rest}")


def _picture(lines: _Lines) -> str:
    written = [line.rstrip() for line in lines if re.search(rf"[^\s{DRAWING}]", line)]
    return "".join(f"\n| {line}" for line in written[-_MOST_LINES:])


def _samples(screen: Screen) -> dict[State, list[_Lines]]:
    """It goes by the witness and the clock alone, since there may be no pattern yet."""
    run, witness, text = screen.run, screen.witness, screen.witness.message()

    def sample(moments: float) -> _Lines:
        screen.hold_for(moments * screen.moment_s)
        return screen.shows("anything", lambda _: True).lines

    run.start()
    screen.show(100, 30)
    samples: dict[State, list[_Lines]] = {"your_move": [sample(0)]}
    screen.type(text)
    samples["your_move"].append(sample(0.5))
    screen.press("send")
    try:
        witness.wait_for("the message at the model", lambda: witness.request_for(text))
    except Inconclusive:
        first, now = _picture(samples["your_move"][0]), _picture(sample(0))
        advice = (
            "If that is a dialog, skip it in [files], or give its words as `dialog` in [screen]."
        )
        witness.note(HINT, f"Its first screen:{first}\n{advice} After a message and Enter:{now}")
        raise
    finally:
        for hint in hints(witness.model, screen.identity):
            witness.note(HINT, hint)
    exchange = witness.request_for(text)
    assert exchange is not None
    turn, shell = Turn(text, "", exchange, witness), screen.identity.gated_tool
    samples["working"] = [sample(2), sample(1.1)]
    turn.say("Done so far.\n\n")  # it may have other words while an answer streams
    samples["working"].append(sample(1))
    if shell and shell.name in turn.request.tools:
        turn.call(tool := witness.tool())
        if (asking := [sample(3), sample(0.3)]) and not tool.runs:
            samples["asking"] = asking
            screen.press("deny")
    else:
        turn.finish()
    samples["your_move"].append(sample(3))
    return samples


def _pattern_for(state: State, samples: dict[State, list[_Lines]]) -> str | None:
    """A state that is read earlier must not match the screens of one that is read later."""
    if state not in samples:
        return None
    later = list(_NAMES)[list(_NAMES).index(state) + 1 :]
    own = ["\n".join(lines) for lines in samples[state]]
    others = ["\n".join(lines) for other in later for lines in samples[other]]
    fitting = [
        [each for each in _candidates(state, text, samples) if not _is_in_any(each, others)]
        for text in own
    ]
    whole = (each for each in fitting[-1] if all(matches(each, text) for text in own))
    if state != "working":
        return next(whole, None)
    return "|".join(dict.fromkeys(each[0] for each in fitting)) if all(fitting) else None


def _is_in_any(pattern: str, screens: Sequence[str]) -> bool:
    return any(matches(pattern, each) for each in screens)


def _candidates(state: State, screen: str, samples: dict[State, list[_Lines]]) -> list[str]:
    """The likeliest is first. Words that do not speak of the state may be a tip, which changes."""
    phrases = [e for e in reversed(_PHRASE.findall(screen)) if len(e) > 3 and not _OURS.search(e)]
    phrases.sort(key=lambda each: " " not in each)
    patterns = [re.escape(each).replace("\\ ", " ") for each in phrases]
    signs = {"working": _spinners(screen), "your_move": _prompts(samples["your_move"][1])}
    return [*filter(_TELLING[state].search, patterns), *signs.get(state, ()), *patterns]


def _prompts(with_a_draft: _Lines) -> Iterable[str]:
    """The sign before the input."""
    starts = (line.partition("Handle msg")[0].rstrip() for line in with_a_draft if "msg" in line)
    return (f"^{re.escape(start)}".replace("\\ ", " ") for start in starts if start)


def _spinners(screen: str) -> Iterable[str]:
    """A spinner's signs are mostly neighbours in Unicode."""
    for sign in re.findall(r"[^\w\x00-\xff\u2500-\u259f]", screen):
        spread = 0xFF if "\u2800" <= sign <= "\u28ff" else 0xF
        yield f"[{chr(ord(sign) & ~spread)}-{chr(ord(sign) | spread)}]"


def _quoted(pattern: str) -> str:
    return "'" + pattern.replace("'", ".") + "'"
