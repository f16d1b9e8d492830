"""The steering page in Chromium."""

import json

import pytest

from support import HOSTILE

pytestmark = pytest.mark.browser


@pytest.fixture
def open_tab(chromium, served):
    faults = []

    def opened():
        tab = chromium.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", faults.append)
        tab.goto(served.url)
        tab.get_by_text("Nothing runs until you approve").wait_for()
        return tab

    yield opened
    assert faults == []


def status(served):
    checkpoint = served.ref("intent", "show")["checkpoint"]
    return checkpoint["id"], checkpoint["status"]


def test_approve_then_correct_and_see_the_difference_and_the_taint(open_tab, served, goal_folder):
    tab = open_tab()
    assert tab.get_by_role("heading", level=1).inner_text() == "What I understand you want"
    tab.get_by_role("button", name="Approve").click()
    tab.get_by_text("Work may run").wait_for()
    (goal_folder / "files.json").write_text(json.dumps({"logo.svg": ""}))
    intent_hash = served.ref("intent", "show")["checkpoint"]["hash"]
    served.ref("work", "artifact", "files.json", "--checkpoint=cp-1", f"--hash={intent_hash}")
    tab.locator("#work").get_by_text("logo.svg").wait_for()

    tab.get_by_role("textbox").fill("I didnt ask for a logo")
    tab.get_by_role("button", name="Correct").click()

    tab.locator("#tainted").get_by_text("logo.svg").wait_for()
    assert tab.locator("#removed li").all_inner_texts() == ["Add a logo"]
    assert tab.locator("#items li").all_inner_texts() == ["Write the notes"]
    assert status(served) == ("cp-2", "proposed")


def test_a_stale_tab_cannot_approve_a_newer_checkpoint(open_tab, served):
    asleep, awake = open_tab(), open_tab()
    asleep.route("**/state", lambda route: route.abort())
    asleep.get_by_text("does not answer").wait_for()
    served.ref("intent", "correct", "Also delete the old data")

    asleep.get_by_role("button", name="Approve").click()
    asleep.get_by_text("not the current one").wait_for()
    awake.get_by_text("changed from somewhere else").wait_for()

    assert awake.get_by_role("button", name="Approve").count() == 0
    assert status(served) == ("cp-2", "proposed")
    awake.get_by_role("button", name="I have read the change").click()
    awake.get_by_role("button", name="Approve").click()
    awake.get_by_text("Work may run").wait_for()
    assert status(served) == ("cp-2", "approved")


def test_by_keyboard_alone(open_tab, served):
    tab = open_tab()
    for key in ("Tab", "Tab", *"no logo", "Enter"):
        tab.keyboard.press(key)
    tab.locator("#removed li").wait_for()
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)

    tab.get_by_text("Work may run").wait_for()
    assert status(served) == ("cp-2", "approved")


def test_markup_in_a_correction_is_shown_as_text(open_tab):
    tab, words = open_tab(), f"Also add <img src=x onerror=alert(1)> {HOSTILE}"
    tab.get_by_role("textbox").fill(words)
    tab.get_by_role("button", name="Correct").click()

    tab.locator("#added li").wait_for()
    assert tab.locator("#quote").text_content() == words
    assert "<img src=x" in tab.locator("#items").inner_text()
    assert tab.locator("main img, main script").count() == 0
