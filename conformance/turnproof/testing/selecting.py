"""Could pytest's selection pick a case of a target that has not been asked for its cases yet?"""

import re
from collections.abc import Sequence
from itertools import product

import pytest
from _pytest.mark import KeywordMatcher, MarkMatcher
from _pytest.mark.expression import Expression

_WORD = re.compile(r"[^\s()]+")
_MOST_OPEN_WORDS = 10


def may_leave_out(definition: pytest.Item) -> bool:
    option = definition.config.option
    is_named = any("::test_case[" in argument for argument in definition.config.args)
    is_narrowed = option.keyword or option.markexpr or option.deselect
    return bool(is_narrowed or definition.get_closest_marker("skip")) and not is_named


def may_select(stand_in: pytest.Item, others: Sequence[pytest.Item], names: str) -> bool:
    """`stand_in` is one item in place of the cases, and `names` has the words that theirs may."""
    option = stand_in.config.option
    if stand_in.nodeid.startswith(tuple(option.deselect or ())):
        return False
    try:
        marks = MarkMatcher.from_markers(stand_in.iter_markers())
        if option.markexpr and not Expression.compile(option.markexpr).evaluate(marks):
            return False
        keywords = Expression.compile(option.keyword) if option.keyword.strip() else None
    except Exception:  # its class depends on the version, and pytest is about to report it
        return False
    if stand_in.get_closest_marker("skip"):
        return False
    if keywords is None:
        return True

    words = set(_WORD.findall(option.keyword)) - {"and", "or", "not"}
    certain = set(filter(KeywordMatcher.from_item(stand_in), words))
    matchers = [KeywordMatcher.from_item(item) for item in others]
    # A word that no other test has may be the name of a store, which only the target knows.
    open_words = [
        word
        for word in words - certain
        if word.lower() in names.lower() or not any(matches(word) for matches in matchers)
    ]

    def holds(found: Sequence[bool]) -> bool:
        true = certain | {word for word, is_true in zip(open_words, found, strict=True) if is_true}
        return keywords.evaluate(lambda name, /, **_: name in true)

    if len(open_words) > _MOST_OPEN_WORDS:
        return True
    return any(map(holds, product((True, False), repeat=len(open_words))))
