"""Corrections that are about the plan as a whole, and name no item."""

from collections.abc import Sequence

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clauses import Clause

_STATES = frozenset({"plan", "version", "revision", "checkpoint", "list"})
_POINTERS = frozenset({"this", "that", "the", "current", "old", "these", "those"})


def goes_back(whole: Clause, clauses: Sequence[Clause]) -> bool:
    """It points at an earlier state of the plan, and asks for nothing else."""
    if any(clause.adds for clause in clauses) or whole.has("take back|take it back"):
        return False
    if any(
        c.asks and len(_apart_from_the_plan(c)) > 2 - c.has_any(lex.INDEFINITES) for c in clauses
    ) or starts_over(whole, clauses):
        return False
    nouns = {word.removesuffix("s") for word in whole.words} & lex.REVISION_NOUNS
    earlier = whole.has_any(lex.EARLIER) or whole.has("it was|it stood|we had|we were|i just")
    if any(
        (c.verb in lex.RETURNING - {"back"} or c.has("back out")) and not c.is_negated
        for c in clauses
    ):
        return bool(nouns) or earlier or not _apart_from_the_plan(whole)
    if whole.has_any(lex.RETURNING) and not whole.has_any(lex.INDEFINITES - {"a"}):
        return (earlier or bool(nouns - {"one"})) and not whole.has("a rollback|an undo")
    prefers = whole.has("again|prefer|preferred|better|liked|use|give me|want")
    disowns = any(c.removes or c.has("never") for c in clauses) and bool(nouns - _STATES - {"one"})
    names_a_state = whole.has_near(lex.EARLIER - {"last", "latest"}, _STATES) or whole.has(
        "that version|plan as it"
    )
    return earlier and (names_a_state or (bool(nouns) and (prefers or disowns)))


def starts_over(whole: Clause, clauses: Sequence[Clause]) -> bool:
    """All of it is thrown out, or something new is named as the goal."""
    if any(clause.adds for clause in clauses):
        return False
    discards = any(c.removes or c.substitutes or c.verb in lex.SWAPPING for c in clauses)
    discards |= whole.has("replaces|overrides|no longer|in place of|not doing|supersedes")
    return any(_is_a_fresh_start(c) or (discards and _is_all_of_it(c)) for c in clauses)


def _is_all_of_it(clause: Clause) -> bool:
    all_of_it = any(
        word == "all"
        and (
            clause.word(at - 1) in ("it", "them")
            or clause.word(at + 1) not in ("", "i", "we", "you", "good", "fine")
        )
        for at, word in enumerate(clause.words)
    )
    every_item = clause.has_near(
        frozenset({"every", "any", "both"}), lex.ITEM_NOUNS | {"of", "items", "instruction"}
    )
    the_plan = (
        clause.has_near(_POINTERS, lex.PLAN_NOUNS)
        and not clause.has("into|every")
        and not clause.has("off the|from the|in the|on the")
    )
    return (
        clause.has_any(lex.TOTALITY) or all_of_it or every_item or the_plan
    ) and not clause.keeps


def _is_a_fresh_start(clause: Clause) -> bool:
    is_new = clause.has_near(
        frozenset({"new", "different", "change", "changing"}), lex.PLAN_NOUNS | {"plans"}
    )
    starts = clause.verb in ("start", "starting", "begin") and clause.has("over|again")
    afresh = clause.has_any(lex.AFRESH - {"scratch"}) or clause.has("from scratch|none of")
    return (
        is_new
        or starts
        or afresh
        or clause.has(
            "sole objective|sole task|only goal|goal now|job now|task now|objective now|priority now"
        )
    )


def _apart_from_the_plan(clause: Clause) -> list[str]:
    about_it = lex.REVISION_NOUNS | lex.RETURNING | lex.EARLIER
    return [word for word in clause.novel if not {word, word.removesuffix("s")} & about_it]
