"""The reader of corrections. Its score on unread cases is in the docs, and is no test."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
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
        ("Forget all of that. New goal: build an exporter.", "SUPERSEDE", ["Build an exporter"]),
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
    [
        *("no quiero el botón de pausa", "also drop the audit trail", "remove 9"),
        *("do we need logs?", "add a cancel button", "skip 3 and 2 write the to do list"),
    ],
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


SITE = ("Build a login page", "Add Google sign-in", "Send a welcome email", "Write tests")


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        ("Drop Google sign-in and add email login", "REMOVE 2; ADD: Add email login"),
        ("remove the tests and add a welcome page", "REMOVE 4; ADD: Add a welcome page"),
        ("Remove item 3 and add login tests", "REMOVE 3; ADD: Add login tests"),
        ("Take out the welcome email and put in a captcha", "REMOVE 3; ADD: Put in a captcha"),
        (
            "drop the welcome email and add a remember me checkbox",
            "REMOVE 3; ADD: Add a remember me checkbox",
        ),
        ("replace Google sign-in with email login", "REMOVE 2; ADD: Email login"),
        ("add a captcha and take the tests and the email out", "REMOVE 3, 4; ADD: Add a captcha"),
        ("skip the Google sign-in of the page", "REMOVE 2"),
        ("drop the tests for the login page", ""),
        ("drop the tests and the welcome email", "REMOVE 3, 4"),
        ("don't write tests or add Google sign-in", "REMOVE 2, 4"),
    ],
)
def test_the_words_of_a_new_item_name_no_old_one(text, edit):
    assert read(SITE, text).edit.in_words() == edit


# There are few nouns, so that the items and the new work keep sharing them. Some are verbs too.
NOUNS = st.sampled_from(["login", "page", "welcome", "email", "report", "search", "invoice", "map"])
NAMES = st.lists(NOUNS, min_size=2, max_size=2, unique=True).map(" ".join)
ITEM_VERBS = st.sampled_from(["Build a", "Add", "Send the", "Write", "Translate the", "Show 20"])
REMOVALS = [
    *("drop the {name}", "Remove {name}", "take out the {name}", "take the {name} out"),
    *("no {name}", "don't add the {name}", "I didn't ask for the {name}", "forget the {name}"),
    *("we don't need the {name}", "remove item {number}", "skip {number}"),
]
ADDITIONS = [
    *("add {}", "add a {}", "also add a {}", "please add a {}", "put in a {}", "build a {}"),
    *("include a {}", "write the {}", "make a {}", "set up a {}", "design a {}"),
]
FEATURES = st.sampled_from(["captcha", "remember me checkbox", "to do list", "dark mode"])
JOINTS = [" and ", ", ", ", and ", ". ", "; ", " but ", " then ", " and then ", " & ", "\n", " "]


@st.composite
def plans_and_corrections(draw):
    """One clause takes items out, and another asks for work that may have the items' words."""
    names = draw(st.lists(NAMES, min_size=2, max_size=4, unique_by=lambda n: frozenset(n.split())))
    named = draw(st.lists(st.integers(0, len(names) - 1), min_size=1, max_size=2, unique=True))
    removal = draw(st.sampled_from(REMOVALS)).format(
        name=" and the ".join(names[index] for index in named),
        number=" and ".join(str(index + 1) for index in named),
    )
    wanted = draw(NAMES | FEATURES)
    clauses = [removal, draw(st.sampled_from(ADDITIONS)).format(wanted)]
    is_reversed = draw(st.booleans())
    # Only a removal shows where it ends with no word or mark after it.
    joint = draw(st.sampled_from(JOINTS[:-1] if is_reversed else JOINTS))
    text = joint.join(reversed(clauses) if is_reversed else clauses)
    return [f"{draw(ITEM_VERBS)} {name}" for name in names], text, set(named), wanted


@settings(max_examples=300)
@given(plans_and_corrections())
def test_only_what_is_named_is_removed_and_what_is_asked_for_is_added_or_offered(case):
    plan, text, named, wanted = case

    reading = read(plan, text)

    edits = reading.choices or [reading.edit]
    assert all(set(edit.remove) <= named for edit in edits)
    whole = [edit for edit in edits if set(edit.remove) == named and len(edit.add) == 1]
    assert any(edit.add[0].lower().endswith(wanted) for edit in whole)
