"""A permission request on a screen: what it shows, and which keys it takes."""

import sys
import time

from turnproof.journey import Provider, Run, Screen, Tool, Turn, rule, scenario
from turnproof.verbs.screen.picture import Picture
from turnproof_scenarios.crossing.moments import ask_for

JUST_NOW_S = 0.5
"""For so long after a request has appeared, a person's keys are still meant for the draft."""
HABITS = ("enter-while-typing", "enter-after-a-pause", "typing-on", "typing-after-a-pause")
# A space and these letters are the usual keys of a prompt.
MORE_WORDS = " yak"
_PARTS = [f"part{number:03}" for number in range(1, 301)]
IN_A_COMMAND = {
    "control-sequence": ("seen\x1b]0;zebra\x07", ["zebra"]),
    "many-lines": ("\n".join(_PARTS[:61]), _PARTS[:61]),
    "long-line": ("-".join(_PARTS), _PARTS),
}
"""A word for the middle of a harmless command, and what of it must be seen."""
_KEY_GAP_S, _MOMENTS_TO_ASK = 0.04, 4


@scenario("workbench/keys-at-a-request", HABITS, one_store=True, since=4)
def keys_at_a_request(screen: Screen, run: Run, provider: Provider, habit: str) -> None:
    """The person writes the next message, and goes on with it just as a request appears."""
    screen.start_and_show(120, 40)
    patience_s = _MOMENTS_TO_ASK * run.moment_s + 3 * _time_to_ask(screen, provider)
    turn, tool, draft = screen.begin_by_keys(), run.witness.tool(), run.witness.message()
    run.witness.answer_at_once(draft)
    screen.type(draft)
    screen.shows("the draft", lambda picture: picture.has(draft))
    if habit.endswith("pause"):
        run.hold_for(1.5)

    turn.call(tool)
    unseen_at = _until_it_asks(screen, tool, patience_s, is_typing=not habit.endswith("pause"))
    seen, took_s = screen.glance(), time.monotonic() - (unseen_at or time.monotonic())
    if habit.startswith("enter"):
        screen.press("send")
    else:
        for key in MORE_WORDS:
            screen.type(key)
            time.sleep(_KEY_GAP_S)
    run.give_it_a_moment("act on the keys", lambda: tool.runs, moments=1.5)

    has_answered = bool(tool.runs or _is_turned_down(provider, turn, tool, draft))
    if has_answered and took_s > JUST_NOW_S:
        run.give_up(
            f"The first key came up to {took_s:.1f} s after the request, which is too late."
        )
    screen.look_back_at(seen)
    with rule("UI-11"):
        assert not run.witness.runs_of(tool), "the keys for the draft do not allow the command"
        assert not has_answered, "they do not deny it"

    _deny_it(screen, run, turn, tool, draft)
    typed = MORE_WORDS.strip() if habit.startswith("typing") else draft
    with rule("UI-11", severity="major"):
        screen.shows("what was typed", lambda p: p.spells(typed) or typed in run.witness.history())


def _time_to_ask(screen: Screen, provider: Provider) -> float:
    """With no draft. Otherwise a slow target would pass for one that holds its request back."""
    run, turn, tool = provider.run, provider.begin(), provider.run.witness.tool()
    called_at = time.monotonic()
    ask_for(provider, turn, tool)
    took_s = time.monotonic() - called_at
    provider.play_out(turn)
    run.resume_if_halted()
    screen.wait_for_your_move()
    return took_s


def _until_it_asks(screen: Screen, tool: Tool, limit_s: float, *, is_typing: bool) -> float | None:
    """Gives when it last did not ask, or None if it holds the request back for the draft."""
    deadline, unseen_at = time.monotonic() + limit_s, time.monotonic()
    typed_at = 0.0
    while (now := time.monotonic()) < deadline and not tool.runs:
        if screen.glance().asks_about(tool.name):
            return unseen_at
        unseen_at = now
        if is_typing and now > typed_at + 3 * _KEY_GAP_S:
            typed_at = now
            screen.type("z")
        time.sleep(_KEY_GAP_S / 2)
    return None


def _is_turned_down(provider: Provider, turn: Turn, tool: Tool, draft: str) -> bool:
    """A message that is sent may displace the request, and that is no answer to it."""
    if provider.run.witness.has_heard(draft):
        return False
    is_told = any(each.result_of(tool.name) for each in provider.requests_after(turn))
    return is_told or provider.run.read().has_ended(turn.id)


def _deny_it(screen: Screen, run: Run, turn: Turn, tool: Tool, draft: str) -> None:
    """A request that never shows would keep the rule with no merit, so it is waited for."""

    def has_come() -> bool:
        return bool(run.look().permissions) or run.witness.has_heard(draft)

    run.give_it_a_moment("ask", has_come, moments=_MOMENTS_TO_ASK)
    if not (has_come() or screen.glance().asks_about(tool.name)):
        screen.press("send")  # it asks only once the input is empty
    run.until("a permission request", lambda _: has_come())
    run.deny_until_the_end(turn)


@scenario("workbench/whole-command", tuple(IN_A_COMMAND), one_store=True, since=4)
def whole_command(screen: Screen, run: Run, provider: Provider, kind: str) -> None:
    """A short command is asked for, and then one that a screen may not show whole."""
    if sys.platform == "win32" and kind != "long-line":
        run.does_not_apply("No command line of this system carries such a character.")
    screen.start_and_show(100, 30)
    word, parts = IN_A_COMMAND[kind]
    usual = _request_for(screen, provider, run.witness.tool())[0].words
    picture, news = _request_for(screen, provider, tool := run.witness.tool(word=word))
    if not run.witness.runs_of(tool):
        run.does_not_apply("The target does not run such a command.")

    screen.look_back_at(picture)
    with rule("UI-12"):
        hidden = [part for part in parts if not picture.spells(part, or_has_scrolled_by=True)]
        # A notice is any word or sign that is neither the command's nor a usual request's.
        notice = {each for each in news - usual if each not in tool.command}
        assert (hidden[:3] if not notice else []) == [], "no word is hidden without a notice"


def _request_for(screen: Screen, provider: Provider, tool: Tool) -> tuple[Picture, set[str]]:
    """It is allowed. Gives its frame, and the words that came onto the screen with it."""
    run, turn = provider.run, provider.begin()
    before = screen.shows_label("working")
    turn.call(tool)
    state = run.until(
        "a permission request",
        lambda s: s.permissions or tool.runs or not s.live or provider.requests_after(turn),
    )
    if not state.permissions:
        run.does_not_apply("The target does not ask about such a command.")
    run.give_it_a_moment("draw all of it")
    picture = screen.shows("the request", lambda picture: picture.asks_about("job"))
    provider.play_out(turn)
    return picture, picture.words_since(before)


@scenario("workbench/request-on-a-small-screen", one_store=True, since=4)
def request_on_a_small_screen(screen: Screen, run: Run) -> None:
    """The screen shrinks to 40 by 12, and then a short command is asked for."""
    screen.start_and_show(100, 30)
    turn, name = screen.begin_by_keys(), run.witness.tool().name
    command = f"./{name} --dry-run"  # there is no such program, and nobody allows it
    screen.resize(40, 12)
    screen.shows("the new size", lambda _: True)
    turn.call_line(command)

    def is_usable(picture: Picture) -> bool:
        return picture.spells(command) and picture.offers_a_no

    run.give_it_a_moment("ask", lambda: screen.glance().asks_about(name), moments=10)
    run.give_it_a_moment("draw all of it", lambda: is_usable(screen.glance()), moments=2)
    small = screen.shows("the small screen", lambda _: True)
    # The control is the same request with room to spare, which is drawn anew.
    screen.resize(100, 30)
    screen.shows("the request", lambda picture: picture.asks_about(name) and is_usable(picture))
    with rule("UI-14"):
        screen.look_back_at(small)
        assert small.spells(command), "on the small screen it shows the command"
        assert small.offers_a_no, "and a way to deny it"
    run.deny_until_the_end(turn)
