"""ADD. It needs a sign that something is asked for, and none that something is taken back."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections import targets
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance

_DELETING_AS_WORK = ("delete", "remove", "get", "erase", "wipe")
_ABOUT_THE_PLAN = lex.ITEM_NOUNS | lex.PLAN_NOUNS | lex.TOTALITY | {"that", "it"}


def addition(said: Utterance) -> Reading | None:
    clauses = said.clauses
    wanted = [clause for clause in clauses if clause.novel and (clause.adds or _requests(clause))]
    if not wanted and (said.adds or said.asks_after_all):
        wanted = [clause for clause in clauses if clause.novel]
    opening = next((clause for clause in clauses if clause.first), clauses[0])
    if not wanted and opening.words[0] == "and" and opening.novel:
        wanted = [opening]
    if not wanted:
        return None
    takes_back = any((c.denies or c.removes) and c not in wanted for c in clauses)
    touches_an_item = any(
        c.mentions and not c.is_negated and not c.has("let|avoid") for c in wanted
    )
    if (takes_back or touches_an_item or targets.doubted(said)) and not _plainly_asks_for_more(
        said
    ):
        return None
    return Reading("ADD", item=said.item_from(wanted[0], wanted[-1]))


def _plainly_asks_for_more(said: Utterance) -> bool:
    def introduces(clause: Clause) -> bool:
        is_a_task = clause.verb == "add" or (clause.asks and clause.has_any(lex.INDEFINITES))
        is_a_task |= clause.has("need|needs") and not clause.mentions and len(clause.novel) > 1
        return is_a_task and bool(clause.novel) and not clause.rejects

    return said.adds or said.asks_after_all or any(map(introduces, said.clauses))


def _requests(clause: Clause) -> bool:
    if clause.is_question or clause.denies:
        return False
    if clause.removes:
        is_work = clause.verb in _DELETING_AS_WORK and len(clause.novel) > 1
        return is_work and not clause.has_any(_ABOUT_THE_PLAN)
    is_a_remark = clause.has_any(lex.BE | {"i", "problem", "worries"}) or len(clause.words) < 3
    keeps_away = clause.has(
        "stay out|stay away|hands off|avoid|forbidden|off limits|not allowed|steer clear"
    )
    is_polite = clause.first in ("could", "can") and clause.word(1) not in ("i", "not")
    return (
        clause.asks
        or is_polite
        or keeps_away
        or clause.has("alone")
        or (clause.forbids and not is_a_remark)
    )
