"""The reader of corrections. Its score on unread cases is in the docs, and is no test."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT
from turnproof_ref.kernel.corrections import lexicon
from turnproof_ref.kernel.corrections.reader import read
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


def test_the_cases_that_it_was_tuned_on_stay_read():
    lines = (ROOT / "tests" / "corrections" / "tuning.jsonl").read_bytes().splitlines()
    cases = [json.loads(line) for line in lines]
    read_as = [(c["operation"], read(c["intent"], c["utterance"]).operation) for c in cases]
    retractions = [got for label, got in read_as if label == "RETRACT"]

    assert sum(label == got for label, got in read_as) >= 0.96 * len(cases)
    assert retractions.count("RETRACT") >= 0.99 * len(retractions)
    assert {"ADD", "MODIFY"}.isdisjoint(retractions)


@pytest.mark.parametrize("text", ["a" * 10_000, "a/" * 5000, "add it " * 101], ids=range(3))
def test_what_is_too_long_to_read_is_asked_about(text):
    assert read(PLAN, text).operation == "UNCLEAR"


WORDS = sorted(lexicon.GRAMMAR | lexicon.REMOVING_VERBS | lexicon.SWAPPING | lexicon.SAYING)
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

    assert intent_items.is_whole(reading, len(PLAN))
