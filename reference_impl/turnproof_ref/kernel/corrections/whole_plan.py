"""ROLLBACK and SUPERSEDE: corrections that are about the plan as a whole."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections import targets
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import WELL_COVERED
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance

_STATES = frozenset({"plan", "version", "revision", "checkpoint", "list"})
_POINTERS = frozenset({"this", "that", "the", "current", "old", "these", "those"})
_EACH = frozenset({"every", "any", "both"})
_NEW = frozenset({"new", "different", "change", "changing", "sole"})


def rollback(said: Utterance) -> Reading | None:
    """It points at an earlier state of the plan, and asks for nothing else."""
    clauses, whole = said.clauses, said.whole
    about_the_plan = lex.REVISION_NOUNS | lex.RETURNING | lex.EARLIER
    names_an_item = any(
        m.share >= WELL_COVERED and m.words - about_the_plan for c in clauses for m in c.mentions
    )
    asks_for_more = any(
        c.asks
        and len(_apart_from_the_plan(c)) > (0 if c.has("a|an") and c.has("button|link") else 2)
        for c in clauses
    )
    if (
        names_an_item
        or asks_for_more
        or said.adds
        or whole.has("take back|take it back|take that back")
    ):
        return None
    return Reading("ROLLBACK") if _goes_back(said) and not _starts_over(said) else None


def fresh_start(said: Utterance) -> Reading | None:
    """All of it is thrown out for something new."""
    clauses, count, rejected = said.clauses, len(said.items.texts), targets.rejected(said)
    singled_out = {mention.item for mention in rejected if mention.share > 0.5}
    for clause in clauses:
        if clause.keeps or clause.substitutes or clause.verb in lex.SWAPPING:
            singled_out |= {m.item for m in clause.mentions[:1] if m.share >= WELL_COVERED}
    goals = [c for c in clauses if c.novel and not c.is_question and not c.removes]
    goals = [c for c in goals if not c.is_negated or c.has("nothing else")]
    is_a_remark = rejected and len(clauses) < 3 and not any(goal.asks for goal in goals)
    singled_out |= {
        m.item for c in clauses if c.words[0] in ("but", "except") for m in c.mentions[:1]
    }
    if 0 < len(singled_out) < count or not goals or is_a_remark or not _starts_over(said):
        return None
    goal = next((clause for clause in reversed(goals) if clause.asks), goals[-1])
    return Reading("SUPERSEDE", tuple(range(count)), said.item_from(goal))


def _goes_back(said: Utterance) -> bool:
    whole, clauses = said.whole, said.clauses
    nouns = {word.removesuffix("s") for word in whole.words} & lex.REVISION_NOUNS
    earlier = whole.has_any(lex.EARLIER) or whole.has("it was|it stood|we had|we were|i just")
    orders = [c for c in clauses if c.verb in lex.RETURNING - {"back"} or c.has("back out")]
    if any(not clause.is_negated for clause in orders):
        return bool(nouns) or earlier or not _apart_from_the_plan(whole)
    if whole.has_any(lex.RETURNING) and not whole.has("an|some|another|a rollback"):
        return earlier or bool(nouns - {"one"})
    prefers = whole.has("again|prefer|preferred|better|liked|use|give me|want")
    disowns = any(c.removes or c.has("never") for c in clauses) and whole.has("last|latest|recent")
    names_a_state = whole.has_near(lex.EARLIER - {"last", "latest"}, _STATES)
    names_a_state |= whole.has("that version|plan as it")
    wants_it = bool(nouns) and (prefers or (disowns and bool(nouns - _STATES - {"one", "step"})))
    return earlier and (names_a_state or wants_it)


def _starts_over(said: Utterance) -> bool:
    discards = any(c.removes or c.substitutes or c.verb in lex.SWAPPING for c in said.clauses)
    discards &= not said.whole.has("i forget")
    discards |= said.whole.has(
        "replaces|overrides|no longer|in place of|not doing|supersedes|from now on|from here"
    )
    return not said.adds and any(
        _names_a_new_goal(clause) or (discards and _is_all_of_it(clause)) for clause in said.clauses
    )


def _is_all_of_it(clause: Clause) -> bool:
    all_of_it = clause.has("it all|them all") or any(
        word == "all" and clause.word(at + 1) not in ("", "i", "we", "you", "good", "fine")
        for at, word in enumerate(clause.words)
    )
    every_item = clause.has_near(_EACH, lex.ITEM_NOUNS | {"of", "items", "instruction"})
    the_plan = clause.has_near(_POINTERS, lex.PLAN_NOUNS)
    the_plan &= not clause.has("into|every|off the|off this|from the|in the|on the")
    is_total = clause.has_any(lex.TOTALITY) or all_of_it or every_item or the_plan
    return is_total and not clause.keeps


def _names_a_new_goal(clause: Clause) -> bool:
    is_new = clause.has_near(_NEW, lex.PLAN_NOUNS | {"plans", "only"})
    is_now = clause.has_near(
        frozenset({"goal", "job", "task", "objective", "priority"}), frozenset({"now"})
    )
    starts = clause.verb in ("start", "starting", "begin") and clause.has("over|again")
    afresh = clause.has_any(lex.AFRESH) or clause.has(
        "from scratch|none of|full reset|nothing else carries"
    )
    return is_new or (is_now and not clause.removes) or starts or afresh


def _apart_from_the_plan(clause: Clause) -> list[str]:
    about_it = lex.REVISION_NOUNS | lex.RETURNING | lex.EARLIER
    return [word for word in clause.novel if not {word, word.removesuffix("s")} & about_it]
