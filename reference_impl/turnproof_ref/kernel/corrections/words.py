"""From text to words: contractions and shorthand spelt out, and slips of the finger mended."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from turnproof_ref.kernel.corrections import lexicon

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_TOKEN = re.compile(
    r"[-=]+>|\u2192|w/o?(?!\w)|[$\u00a3\u20ac]?\w+(?:(?:'|(?<=\d)[.,:](?=\d\d)|\.(?=\d|[a-z]{2,4}\b))\w+)*%?"
    r"|[.,;:!?\n\u2014\u2013+#&=(]|(?<!\S)-+|(?<=\b\d)-(?=\d\b)|[\u274c\u2705\U0001f44d\U0001f44e]"
)
_NEEDS_TO_BE = re.compile(r"\b(?:needs?|has|have) to(?= be\b)")
_NEVER_MIND = re.compile(r"\b(?:never mind|pass on|hands off|hold off(?: on)?)\b")
_TAKE_BACK = re.compile(r"(?<=\bi )take back\b")
_IDLE = re.compile(
    r"\x1b\[[0-9;]*[a-z]|"
    r"\b(?:my bad|on the table|on second thoughts?"
    r"|by the way|(?:this|last) (?:month|year|week|time|sprint|round)$)"
)
_RANGE = re.compile(r"(?<=\d)-\d")
_NEGATED = re.compile(
    r"(do|does|did|is|are|was|were|have|has|had|should|could|would|must|need)n'?t"
)
_SUFFIXES = {"ll": "will", "d": "would", "ve": "have", "re": "are", "m": "am", "s": "is"}
_ENDINGS = re.compile(
    r"(?<=\w{3})(ations?|at(?:e|es|ed|ing)|ions?|ments?|ings?|ers?|ed|(?<!s)s|ly)$"
)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str, familiar: Collection[str] = ()) -> list[Word]:
    """Punctuation comes as words too. A slip is mended only toward a cue or a `familiar` word."""
    # Letter by letter, so that each word keeps its place in the text.
    plain = "".join(letter.lower()[0] for letter in text.translate(_APOSTROPHES))
    plain = _TAKE_BACK.sub("retract  ", plain)
    plain = _NEVER_MIND.sub(lambda found: "skip".ljust(len(found[0])), plain)
    plain = _NEEDS_TO_BE.sub(lambda found: "should".ljust(len(found[0])), plain)
    plain = _IDLE.sub(lambda found: " " * len(found[0]), plain)
    return [
        Word(part, *match.span())
        for match in _TOKEN.finditer(plain)
        for part in _spelt_out(
            "to" if _RANGE.match(plain, match.start()) else _mended(match[0], tuple(familiar))
        )
    ]


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    word = word[:3] if word in lexicon.DAYS_AND_MONTHS else word
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    return re.sub(r"([a-z])\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", _ENDINGS.sub("", word)))


def _spelt_out(token: str) -> list[str]:
    if negated := _NEGATED.fullmatch(token):
        return [negated[1], "not"]
    if (bare := token.replace("'", "")) in lexicon.SHORTHAND:
        return lexicon.SHORTHAND[bare].split()
    base, _, suffix = token.partition("'")
    if verb := _SUFFIXES.get(suffix):
        return [base, verb] if verb != "is" or base in lexicon.GLUE else [base]
    return [token]


@lru_cache(maxsize=4096)
def _mended(token: str, familiar: tuple[str, ...]) -> str:
    is_known = token in lexicon.KNOWN or token in lexicon.SHORTHAND or _NEGATED.fullmatch(token)
    if is_known or not (3 <= len(token) <= 24 and token.isalpha()):
        return token
    if stem(token) in map(stem, familiar):
        return token
    return next((word for word in (*familiar, *lexicon.MENDED) if _is_slip(token, word)), token)


def _is_slip(typed: str, meant: str) -> bool:
    """Not one letter for another, which too often makes another word."""
    at = next((n for n, letter in enumerate(typed) if letter != meant[n : n + 1]), len(typed))
    swapped = typed[:at] + typed[at : at + 2][::-1] + typed[at + 2 :] == meant
    left_out = typed[at:] == meant[at + 1 :] and len(meant) >= 5
    doubled = typed[at + 1 :] == meant[at:] and typed[at : at + 1] == typed[at - 1]
    return at > 0 and (swapped or left_out or doubled)
