"""From text to words: contractions and shorthand spelt out, and slips of the finger mended."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from turnproof_ref.kernel.corrections import lexicon

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_TOKEN = re.compile(
    r"[-=]>|ctrl[-+ ]z|\w+(?:(?:'|(?<=\d)[.,:](?=\d)|\.(?=[a-z]{2,4}\b))\w+)*"
    r"|[.,;:!?\u2014\u2013]| - "
)
_NEGATED = re.compile(
    r"(do|does|did|is|are|was|were|have|has|had|should|could|would|must|need)n'?t"
)
_SUFFIXES = {"'ll": "will", "'d": "would", "'ve": "have", "'re": "are", "'m": "am", "'s": "is"}
_SHORTHAND = {
    "cant": "can not", "cannot": "can not", "wont": "will not", "aint": "is not",
    "shant": "shall not", "lets": "let us", "im": "i am", "ive": "i have", "youre": "you are",
    "thats": "that is", "whats": "what is", "theres": "there is", "weve": "we have",
    "u": "you", "ur": "your", "r": "are", "n": "and", "pls": "please", "plz": "please",
    "nvm": "never mind", "nevermind": "never mind", "wanna": "want to", "gonna": "going to",
    "gimme": "give me", "tho": "though", "thx": "thanks", "ya": "you", "cos": "because",
    "ctrl z": "ctrl-z", "ctrl+z": "ctrl-z", "id": "i would", "ill": "i will", "dnt": "do not",
    "aswell": "as well", "ppl": "people", "cna": "can", "->": "becomes", "=>": "becomes",
}  # fmt: skip
_ENDINGS = re.compile(
    r"(?<=\w{3})(ations?|at(?:e|es|ed|ing)|ions?|ments?|ings?|ers?|ed|(?<!s)s|ly)$"
)
_IRREGULAR = {
    "froze": "freeze",
    "frozen": "freeze",
    "wrote": "write",
    "sent": "send",
    "ran": "run",
    "explanation": "explain",
    "explanations": "explain",
}

_CUES = (
    lexicon.REMOVING_VERBS | lexicon.SAYING | lexicon.SWAPPING | lexicon.CHANGING
    | lexicon.RETURNING | lexicon.EARLIER | lexicon.TOTALITY | lexicon.REVISION_NOUNS
    | {"the", "and", "not", "never", "instead", "also", "add", "need", "more", "didnt", "dont"}
    | {word + plural for kind in lexicon.VALUE_CLASSES for word in kind for plural in ("", "s")}
)  # fmt: skip
_KNOWN = _CUES.union(
    lexicon.GRAMMAR, lexicon.TASK_VERBS, lexicon.VERDICTS, lexicon.KEEPING, *lexicon.VALUE_CLASSES
) - {"didnt", "dont"}


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str, familiar: Collection[str] = ()) -> list[Word]:
    """Punctuation comes as words too. A slip is mended only toward a cue or a `familiar` word."""
    # Letter by letter, so that each word keeps its place in the text.
    plain = "".join(map(_plain_letter, text.translate(_APOSTROPHES)))
    words = []
    for match in _TOKEN.finditer(plain):
        token = _mended(match[0].strip(), tuple(familiar))
        words += [Word(part, match.start(), match.end()) for part in _spelt_out(token)]
    return words


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", _IRREGULAR.get(word, word))
    return re.sub(r"(\w)\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", _ENDINGS.sub("", word)))


def are_alike(one: str, other: str) -> bool:
    """Forms of one word, such as `convert` and `conversion`, or `compat` and `compatibility`."""
    one, other = stem(one), stem(other)
    if one[:2] != other[:2]:
        return False
    shared, shorter = _shared_start(one, other), min(len(one), len(other))
    return one == other or (one.isalpha() and (shared >= 6 or shared == shorter >= 5))


def _shared_start(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _plain_letter(letter: str) -> str:
    return unicodedata.normalize("NFKD", letter).lower()[0]


def _spelt_out(token: str) -> list[str]:
    if negated := _NEGATED.fullmatch(token):
        return [negated[1], "not"]
    if (bare := token.replace("'", "")) in _SHORTHAND:
        return _SHORTHAND[bare].split()
    base, apostrophe, suffix = token.partition("'")
    if verb := _SUFFIXES.get(apostrophe + suffix):
        return [base, verb] if verb != "is" or base in lexicon.GRAMMAR else [base]
    return [token]


@lru_cache(maxsize=4096)
def _mended(token: str, familiar: tuple[str, ...]) -> str:
    if not 3 <= len(token) <= 24 or not token.isalpha() or token in _KNOWN or token in familiar:
        return token
    if token in _SHORTHAND or _NEGATED.fullmatch(token) or token.removesuffix("s") in _KNOWN:
        return token
    if any(are_alike(token, word) for word in familiar):
        return token
    meant = (
        word for word in (*familiar, *sorted(_CUES)) if _is_slip(token, word, word in familiar)
    )
    return next(meant, token)


def _is_slip(typed: str, meant: str, leniently: bool) -> bool:
    if typed[0] != meant[0] or abs(len(typed) - len(meant)) > 1:
        return False
    at = _shared_start(typed, meant)
    swapped = typed[:at] + typed[at : at + 2][::-1] + typed[at + 2 :] == meant
    left_out = typed[at:] == meant[at + 1 :] and len(meant) >= (5 if leniently else 6)
    extra = typed[at + 1 :] == meant[at:] and (typed[at] == typed[at - 1] or leniently)
    mistyped = typed[at + 1 :] == meant[at + 1 :] and len(meant) >= (6 if leniently else 8)
    return swapped or left_out or (extra and len(meant) >= 4) or mistyped
