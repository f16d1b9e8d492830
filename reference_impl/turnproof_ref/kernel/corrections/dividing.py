"""From a correction to its sentences, and from a sentence to clauses that each have a claim."""

from collections.abc import Iterator

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.claims import claims_in
from turnproof_ref.kernel.corrections.clause import Claim, Clause

_TURNS = (lex.AGAINST - {"out", "off", "not"}) | {"just", "let", "do", "undo", "go"}
_BEGINNINGS = {"then", "i", "we", "it", "that", "because", "too", "only"}
_OPENERS = _TURNS.union(lex.CUES, lex.VERBS, lex.PAUSES, _BEGINNINGS)
_MOST_PLACES = 24  # at which it may be divided, since an interrupt waits for this


def sentences_of(said: Clause) -> Iterator[Clause]:
    spans = list(said.spans)
    more = said.match(r"(?:oh |ok |okay )?(?:, )?(?P<rest>and .+)")
    if more and not said.has(lex.CUES):
        joiner, *rest = more["rest"].spans  # it goes on with the list
        spans = [joiner._replace(text="also"), *rest]
    start = 0
    for at, word in enumerate([*(span.text for span in spans), "."]):
        if word in lex.STOPS:
            yield Clause(said.text, spans[start:at], said.items, word)
            start = at + 1


def accounted_for(sentence: Clause) -> list[Claim] | None:
    """It takes the longest clause that has a claim, and after which the rest has too."""
    words, spans, count = sentence.words, sentence.spans, len(sentence.words)
    ends = [n for n in range(1, count) if words[n] in _OPENERS or words[n].isdecimal()]
    ends = [n for n in ends if sentence.text[spans[n - 1].end : spans[n].start] != "-"]
    known: dict[int, list[Claim] | None] = {count: []}

    def claims_from(start: int) -> list[Claim] | None:
        if start in known:
            return known[start]
        known[start] = None
        is_a_minus = words[start] == "-" and sentence.text[spans[start].end :][:1].strip()
        begin = start + (start > 0 and words[start] in lex.PAUSES and not is_a_minus)
        for end in (n for n in reversed([*ends[:_MOST_PLACES], count]) if n > start):
            clause = sentence[begin:end]
            is_run_on = end < count and words[end] not in lex.PAUSES
            claims = claims_in(clause)
            if not claims or (is_run_on and not _can_end(clause, claims[-1], words[end])):
                continue
            if (rest := claims_from(end)) is not None:
                known[start] = [*claims, *rest]
                break
        return known[start]

    return claims_from(0)


def _can_end(clause: Clause, claim: Claim, after: str) -> bool:
    """With no pause, as in "drop the chart add a table"."""
    if claim.role in ("reason", "aside"):
        return bool(clause.words[1:]) and clause.words[-1] not in lex.UNFINISHED and after in _TURNS
    is_a_verdict = claim.role in ("drop", "deny", "keep") and bool(claim.items)
    return is_a_verdict or claim.role in ("wipe", "return")
