"""The steering page in Chromium."""

import json
import signal
import subprocess
import sys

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
    asleep.route("**/state*", lambda route: route.abort())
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
    for key in (*["Tab"] * 5, *"no logo", "Enter"):
        tab.keyboard.press(key)
    tab.locator("#removed li").wait_for()
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)

    tab.get_by_text("Work may run").wait_for()
    assert status(served) == ("cp-2", "approved")


def test_markup_in_a_correction_is_shown_as_text(open_tab):
    tab, words = open_tab(), f"ADD: <img src=x onerror=alert(1)> {HOSTILE}"
    tab.get_by_role("textbox").fill(words)
    tab.get_by_role("button", name="Correct").click()

    tab.locator("#added li").wait_for()
    assert tab.locator("#said q").text_content() == words
    assert "<img src=x" in tab.locator("#items").inner_text()
    assert tab.locator("main img, main script").count() == 0


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def test_dislike_reject_and_stop(open_tab, served):
    tab = open_tab()
    for button, after in [
        ("Approve", "Work may run"),
        ("Stop", "cp-2"),
        ("Approve", "Work may run"),
        ("Dislike", "cp-3"),
        ("Reject", "Rejected. Nothing runs"),
    ]:
        press(tab, button)
        tab.get_by_text(after).wait_for()
    assert status(served) == ("cp-3", "rejected")


@pytest.mark.parametrize("button", ["Stop", "Dislike"])
def test_a_stale_tab_still_stops_the_work(open_tab, served, button):
    tab = open_tab()
    tab.route("**/state*", lambda route: route.abort())
    tab.get_by_text("Lost touch").wait_for()
    served.ref("intent", "correct", "Also add a footer")
    served.ref("intent", "approve", "cp-2")

    press(tab, button)

    tab.get_by_text("cp-3").wait_for()
    assert status(served) == ("cp-3", "proposed")
    assert tab.get_by_role("button", name="Approve").count() == 0


def test_items_are_removed_reworded_and_added_as_one_correction(open_tab, served):
    tab = open_tab()
    press(tab, "Edit items")
    press(tab, "Remove item 1")
    tab.get_by_role("textbox", name="Item 2").fill("Drop the old logo; ADD: nothing")
    tab.get_by_role("textbox", name="A new item").fill("Never push to main")
    press(tab, "Propose these changes")

    tab.locator("#changed li").wait_for()
    wanted = ["Never push to main", "Drop the old logo; ADD: nothing"]
    assert tab.locator("#items li").all_inner_texts() == wanted
    assert status(served) == ("cp-2", "proposed")


def test_an_unclear_correction_offers_its_readings(open_tab):
    tab = open_tab()
    tab.get_by_role("textbox").fill("drop the emblem")
    press(tab, "Correct")
    press(tab, "Remove \u201cAdd a logo\u201d")

    tab.locator("#removed li").wait_for()
    assert tab.locator("#items li").all_inner_texts() == ["Write the notes"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_server_that_hangs_is_not_shown_as_safe(open_tab, served):
    tab = open_tab()
    served.process.send_signal(signal.SIGSTOP)
    tab.get_by_text("Lost touch").wait_for()
    assert "Nothing runs" not in tab.locator("#standing").inner_text()

    served.process.send_signal(signal.SIGCONT)
    tab.get_by_text("Nothing runs until you approve").wait_for()


def test_commands_are_named_when_they_are_allowed_run_and_are_tainted(
    open_tab, served, goal_folder
):
    tab = open_tab()
    made = served.ref("intent", "start", "Write the notes", "--allow=*")["checkpoint"]
    tab.locator("#wider").get_by_text("any command").wait_for()
    served.ref("intent", "approve", "cp-2")
    line = f"'{sys.executable}' -c 'import time; time.sleep(99)'"
    words = ["work", "call", line, "--checkpoint=cp-2", f"--hash={made['hash']}"]

    with subprocess.Popen([sys.executable, "-m", "turnproof_ref", *words], cwd=goal_folder) as work:
        tab.locator("#running").get_by_text("time.sleep(99)").wait_for()
        press(tab, "Stop")
        tab.locator("#tainted").get_by_text("time.sleep(99)").wait_for()
    assert work.returncode == 1


def offers(tab, name):
    return tab.get_by_role("button", name=name, exact=True).count() == 1


def test_a_change_stays_on_the_page_until_it_has_been_read(open_tab, served):
    tab = open_tab()

    def check(checkpoint, added, tab=tab):
        tab.locator("#identity").get_by_text(checkpoint).wait_for()
        assert tab.locator("#added li").all_inner_texts() == added
        assert tab.locator("#wider li").all_inner_texts() == ["* (any command)"]

    served.ref("intent", "start", "Write the notes", "Add a logo", "Wipe the disk", "--allow=*")
    check("cp-2", ["Wipe the disk"])
    press(tab, "Dislike")
    check("cp-3", ["Wipe the disk"])
    served.ref("intent", "approve", "cp-3")
    press(tab, "Stop")
    check("cp-4", ["Wipe the disk"])
    check("cp-4", ["Wipe the disk"], open_tab())
    tab.get_by_role("textbox").fill("REWORD 1: Write the manual; ADD: Add a footer")
    press(tab, "Correct")
    check("cp-5", ["Wipe the disk", "Add a footer"])
    tab.reload()
    check("cp-5", ["Wipe the disk", "Add a footer"])
    assert tab.locator("#changed li").all_inner_texts() == ["Write the notes → Write the manual"]
    assert not offers(tab, "Approve")

    press(tab, "I have read the change")
    press(tab, "Approve")
    press(tab, "Stop")
    tab.locator("#identity").get_by_text("cp-6").wait_for()
    assert tab.locator("#added li, #wider li").count() == 0
    assert offers(tab, "Approve")


@pytest.mark.parametrize("has_noticed", [True, False])
def test_typing_outlasts_a_change_to_the_items_that_are_being_edited(open_tab, served, has_noticed):
    tab = open_tab()
    press(tab, "Edit items")
    tab.get_by_role("textbox", name="Item 1").fill("Write the manual")
    tab.get_by_role("textbox", name="Item 2").fill("Add a blue logo")
    tab.get_by_role("textbox", name="A new item").fill("Add a footer")
    if not has_noticed:
        tab.route("**/state*", lambda route: route.abort())
        tab.get_by_text("Lost touch").wait_for()

    served.ref("intent", "start", "Book a room", "Add a logo")
    if not has_noticed:
        press(tab, "Propose these changes")

    tab.get_by_text("changed while you were editing").wait_for()
    assert tab.locator("#items li").all_inner_texts() == ["Book a room", "Add a logo"]
    press(tab, "Carry my changes over")
    press(tab, "Propose these changes")
    tab.locator("#identity").get_by_text("cp-3").wait_for()
    wanted = ["Book a room", "Add a blue logo", "Write the manual", "Add a footer"]
    assert tab.locator("#items li").all_inner_texts() == wanted


def test_a_stop_does_not_make_the_editor_stale(open_tab):
    tab = open_tab()
    press(tab, "Approve")
    tab.get_by_text("Work may run").wait_for()
    press(tab, "Edit items")
    press(tab, "Remove item 2")
    press(tab, "Stop")
    tab.get_by_text("Nothing runs until you approve").wait_for()

    press(tab, "Propose these changes")

    tab.locator("#removed").get_by_text("Add a logo").wait_for()


def test_on_a_phone_the_result_of_stop_is_on_the_screen(open_tab, served):
    served.ref("intent", "start", *(f"Write part {number}" for number in range(60)))
    tab = open_tab()
    tab.set_viewport_size({"width": 360, "height": 640})
    press(tab, "Approve")
    tab.get_by_text("Work may run").wait_for()

    def stop_and_see(words):
        tab.evaluate("scrollTo(0, 300)")
        press(tab, "Stop")
        tab.get_by_text(words).wait_for()
        box = tab.get_by_text(words).bounding_box()
        assert 0 <= box["y"] <= 640 - box["height"]

    tab.route("**/stop*", lambda route: route.abort(), times=1)
    stop_and_see("The work may go on")
    stop_and_see("All work has been stopped")
    served.ref("intent", "approve", "cp-3")
    tab.get_by_text("Work may run").wait_for()
    assert not tab.get_by_text("All work has been stopped").is_visible()


def test_a_dislike_does_not_undo_a_rejection(open_tab, served):
    asleep, awake = open_tab(), open_tab()
    asleep.route("**/state*", lambda route: route.abort())
    asleep.get_by_text("Lost touch").wait_for()
    press(awake, "Reject")
    awake.get_by_text("Rejected. Nothing runs").wait_for()

    with asleep.expect_response("**/dislike*"):
        press(asleep, "Dislike")

    assert status(served) == ("cp-1", "rejected")
    asleep.get_by_text("That Checkpoint was rejected").wait_for()
    assert not any(offers(tab, name) for tab in (asleep, awake) for name in ("Approve", "Dislike"))


def test_an_empty_plan_asks_for_an_item_and_not_for_approval(open_tab):
    tab = open_tab()
    tab.get_by_role("textbox").fill("REMOVE 1, 2")
    press(tab, "Correct")
    tab.locator("#identity").get_by_text("cp-2").wait_for()
    assert not offers(tab, "Approve")
    assert "no items" in tab.locator("#standing").inner_text()

    press(tab, "Edit items")
    tab.keyboard.type("Add a footer\n")
    press(tab, "Approve")
    tab.get_by_text("Work may run").wait_for()
