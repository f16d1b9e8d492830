"""From a correction to its sentences, and from a sentence to clauses that each have a claim."""

from collections.abc import Iterator

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.claims import claims_in
from turnproof_ref.kernel.corrections.clause import Claim, Clause

_STOPS, _PAUSES = (".", ";", "!", "?"), (",", ":", "-", "but", "and", "so")
_TURNS = (lex.AGAINST - {"out", "off", "not"}) | {"just", "let", "do", "undo", "go"}
_OPENERS = (
    lex.CUES | lex.VERBS | _TURNS | {"then", "i", "we", "it", "that", "because", "too", "only"}
)
_UNFINISHED = (lex.AUXILIARIES | lex.NEGATIONS | lex.SUBJECTS | {"to", "the", "a"}) - {"it", "that"}
_MOST_PLACES = 24  # at which it may be divided, since an interrupt waits for this


def sentences_of(said: Clause) -> Iterator[Clause]:
    spans = list(said.spans)
    if (more := said.match(r"(?:oh |ok |okay )?(?:, )?(?P<rest>and .+)")) and not said.has(
        lex.CUES
    ):
        joiner, *rest = more["rest"].spans  # it goes on with the list
        spans = [joiner._replace(text="also"), *rest]
    start = 0
    for at, word in enumerate([*(span.text for span in spans), "."]):
        if word in _STOPS:
            yield Clause(said.text, spans[start:at], said.items, word)
            start = at + 1


def accounted_for(sentence: Clause) -> list[Claim] | None:
    """It takes the longest clause that has a claim, and after which the rest has too."""
    words, count = sentence.words, len(sentence.words)
    ends = [n for n in range(1, count) if words[n] in (*_PAUSES, *_OPENERS) or words[n].isdecimal()]
    ends = [n for n in ends if not _is_hyphened(sentence, n)]
    known: dict[int, list[Claim] | None] = {count: []}

    def claims_from(start: int) -> list[Claim] | None:
        if start in known:
            return known[start]
        known[start] = None
        is_a_minus = words[start] == "-" and sentence.text[sentence.spans[start].end :][:1].strip()
        begin = start + (start > 0 and words[start] in _PAUSES and not is_a_minus)
        for end in (n for n in reversed([*ends[:_MOST_PLACES], count]) if n > start):
            clause = sentence[begin:end]
            is_run_on = end < count and words[end] not in _PAUSES
            claims = claims_in(clause)
            if not claims or (is_run_on and not _can_end(clause, claims[-1], words[end])):
                continue
            if (rest := claims_from(end)) is not None:
                known[start] = [*claims, *rest]
                break
        return known[start]

    return claims_from(0)


def _is_hyphened(sentence: Clause, at: int) -> bool:
    return sentence.text[sentence.spans[at - 1].end : sentence.spans[at].start] == "-"


def _can_end(clause: Clause, claim: Claim, following: str) -> bool:
    """With no pause, as in "drop the chart add a table"."""
    if claim.role in ("reason", "aside"):
        return len(clause.words) > 1 and clause.words[-1] not in _UNFINISHED and following in _TURNS
    if clause.words[-2:-1] == ["and"] and clause.words[-1] in lex.VERBS:
        return False
    is_a_verdict = claim.role in ("drop", "deny", "keep") and bool(claim.items)
    return is_a_verdict or claim.role in ("wipe", "return")
