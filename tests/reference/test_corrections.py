"""The reader of corrections. Its score on unread cases is in the docs, and is no test."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT
from turnproof_ref.kernel.corrections import lexicon
from turnproof_ref.kernel.corrections.reader import read
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.intent import items as intent_items

PLAN = ("Fix the login form", "Keep logs for 7 days", "Add a pause button", "Never push to main")


def after(text):
    reading = intent_items.settled(read(PLAN, text), None, len(PLAN))
    return [item for item in intent_items.after(PLAN, reading, PLAN) if item not in PLAN], reading


@pytest.mark.parametrize(
    ("text", "operation", "new"),
    [
        ("And also add a Sign-Out link, please.", "ADD", ["Add a Sign-Out link"]),
        ("No, not 7 days. 30 days.", "MODIFY", ["Keep logs for 30 days"]),
        ("Scrap the pause button; write a README instead", "REPLACE", ["Write a README"]),
        ("Forget everything. Build an exporter.", "SUPERSEDE", ["Build an exporter"]),
        ("drop the thingummy", "UNCLEAR", []),
        ("STOP!", "UNCLEAR", []),
        ("Add a logout button", "ADD", ["Add a logout button"]),
        ("Drop the pause button too", "RETRACT", []),
        ("Don't push to main!", "NONE", []),
    ],
)
def test_the_new_item_is_the_persons_own_words(text, operation, new):
    made, reading = after(text)

    assert (reading.operation, made) == (operation, new)


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("remove 3", "REMOVE 3"),
        ("1 and 2 ok, 3 no, 4 ok", "REMOVE 3"),
        ("rm 1, 3", "REMOVE 1, 3"),
        ("only 1-2", "REMOVE 3, 4"),
        ("signup, not login", "REWORD 1: Fix the signup form"),
        ("change 1 to fix the signup page", "REWORD 1: Fix the signup page"),
        ("drop pause add a mute button", "REMOVE 3; ADD: Add a mute button"),
        ("Substitute a mute switch for the pause button", "REMOVE 3; ADD: A mute switch"),
        (
            "add tests for signup, billing and search",
            "ADD: Add tests for signup, billing and search",
        ),
        (
            "no 3, logs 30 days, + a footer",
            "REMOVE 3; REWORD 2: Keep logs for 30 days; ADD: A footer",
        ),
        ("REMOVE 2; REWORD 1: no; ADD: drop it", "REMOVE 2; REWORD 1: no; ADD: drop it"),
        ("why logs?", ""),
        ("no no, the pause button stays", ""),
    ],
)
def test_each_change_in_a_correction_is_read(text, edit):
    reading = read(PLAN, text)
    assert (reading.edit.in_words(), reading.operation == "UNCLEAR") == (edit, False)


@pytest.mark.parametrize(
    "text",
    ["no quiero el botón de pausa", "also drop the audit trail", "remove 9", "do we need logs?"],
)
def test_what_is_not_certain_is_asked_about_with_choices(text):
    reading = read(PLAN, text)
    assert (reading.operation, bool(reading.choices)) == ("UNCLEAR", True)


def test_no_clause_is_dropped_in_silence():
    assert read(PLAN, "no pause button, my boss hates it").passed_over == ("my boss hates it",)
    partly = read(PLAN, "no pause button. purple footer")
    assert (partly.operation, partly.choices[0].in_words()) == ("UNCLEAR", "REMOVE 3")


@pytest.mark.parametrize(("name", "right", "wrong"), [("plain", 0.85, 0), ("tuning", 0.35, 0.02)])
def test_the_cases_that_it_was_tuned_on_stay_read(name, right, wrong):
    lines = (ROOT / "tests" / "corrections" / f"{name}.jsonl").read_bytes().splitlines()
    outcomes = Counter()
    for case in map(json.loads, lines):
        reading = read(case["intent"], case["utterance"])
        got = reading.operation, list(reading.edit.touched)
        is_right = got == (case["operation"], sorted(case["removed"]))
        outcomes["right" if is_right else "asked" if got[0] == "UNCLEAR" else "wrong"] += 1
        if case["operation"] == "RETRACT":
            assert (reading.edit.add, reading.edit.reword) == ((), ()), case["utterance"]

    assert outcomes["right"] >= right * len(lines)
    assert outcomes["wrong"] <= wrong * len(lines)


@pytest.mark.parametrize("text", ["a" * 10_000, "a/" * 5000, "add it " * 101], ids=range(3))
def test_what_is_too_long_to_read_is_asked_about(text):
    assert read(PLAN, text).operation == "UNCLEAR"


WORDS = sorted(lexicon.GLUE | lexicon.CUES | lexicon.CHALLENGES)
WORDS += [
    *" ".join(PLAN).split(),
    "instead of",
    "first",
    "item",
    "9",
    ",",
    "?",
    '"',
    "\u0130",
    "\u00bd",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_words_get_a_reading_that_can_be_applied(text):
    reading = read(PLAN, text)

    for edit in reading.choices:
        assert intent_items.is_whole(Reading(edit.operation, edit), len(PLAN))
    assert intent_items.is_whole(reading, len(PLAN))
