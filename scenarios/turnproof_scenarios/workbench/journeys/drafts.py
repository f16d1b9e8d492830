"""What becomes of the person's text."""

from typing import Any

from turnproof.journey import Provider, Run, Screen, rule, scenario
from turnproof.verbs.screen.picture import words_in
from turnproof_scenarios.provider.checks import MOST_ATTEMPTS

SIZES = ("40x10", "80x24", "200x60")
REASON_WORDS = 5


def size_of(name: str) -> tuple[int, int]:
    columns, rows = name.split("x")
    return int(columns), int(rows)


def refused_for_its_agent(screen: Screen, run: Run, size: str) -> tuple[str, str]:
    """Sends by keys to an agent that cannot start. The draft, and how the reason begins."""
    run.start()
    run.shut_down()
    with run.witness.agent_that("fails to start"):
        run.open()
        screen.show(*size_of(size))
        screen.wait_for_your_move()
        text = screen.enter()
        state = run.until("a refusal", lambda s: any(each.reason for each in s.operations))
    [reason, *_] = [each.reason for each in state.operations if each.reason]
    if not (reason.detail or "").strip():
        screen.give_up("The refused Operation has no `detail` to look for on the screen.")
    return text, " ".join((reason.detail or "").split()[:REASON_WORDS])


@scenario("workbench/draft-clears-on-admission", one_store=True, of="interactive")
def draft_clears_on_admission(screen: Screen, run: Run) -> None:
    """The agent is slow to start, so the time between Enter and admission can be looked at."""
    run.start()
    run.shut_down()
    with run.witness.holding_the_agent("start"):
        run.open()
        screen.show()
        screen.wait_for_your_move()
        first = screen.enter()
        run.witness.wait_for_the_agent_at("start")
        with rule("UI-03"):
            screen.shows("the hint and the draft", lambda p: p.sending and p.has(first))
            screen.type("zqzq")
            assert not screen.repainted().has("zqzq"), "the field takes no keys meanwhile"

    turn, second = run.turn_of(first), run.witness.message()
    with rule("UI-03"):
        screen.shows("the hint gone", lambda picture: not picture.sending)
        screen.type(second)
        screen.shows("a new draft", lambda picture: picture.has(second) and not picture.sending)

    turn.finish()
    screen.wait_for_your_move()
    screen.press("send")
    with rule("UI-03", timed=True):
        run.wait_until_heard(second)
        assert [part for part in (first, "zqzq") if part in run.witness.heard()[-1]] == [], (
            "nothing of the old draft is sent again"
        )


@scenario("workbench/refused-send", one_store=True, of="interactive")
def refused_send(screen: Screen, run: Run) -> None:
    """The agent cannot start. Once it can, the same draft is sent without being typed again."""
    text, reason = refused_for_its_agent(screen, run, "80x24")

    with rule("UI-04"):
        screen.shows("the reason", lambda picture: picture.has(reason) and not picture.sending)
        assert screen.repainted().has(text), "the draft is still there"

    run.resume_if_halted()
    screen.wait_for_your_move()
    screen.press("send")
    with rule("UI-04", timed=True):
        run.wait_until_heard(text)


@scenario("workbench/draft-clears", one_store=True, since=4)
def draft_clears(screen: Screen, run: Run) -> None:
    """The next message is begun during a Turn, and sent after it."""
    screen.start_and_show()
    turn, second = screen.begin_by_keys(), run.witness.message()
    screen.type(second)
    screen.shows("the new draft", lambda picture: picture.has(second))
    turn.finish()
    run.outcome(turn)
    screen.wait_for_your_move()
    screen.press("send")
    run.wait_until_heard(second)

    with rule("UI-03"):
        assert run.witness.history().count(turn.text) <= 1, "the old draft is not sent again"
        assert turn.text + second not in run.witness.history(), "the new one begins empty"


@scenario("workbench/provider-refuses", one_store=True, since=4)
def provider_refuses(screen: Screen, run: Run, provider: Provider) -> None:
    """The provider refuses a message at every attempt."""
    before = screen.start_and_show(120, 40)
    turn = screen.begin_by_keys()
    provider.hold_every_round_of(turn)
    for _ in range(MOST_ATTEMPTS):
        reason = turn.refuse("bad-request")
        if not provider.next_round(turn):
            break
    else:
        run.give_up("The Turn does not end after such an error, which is PROV-01.")

    with rule("UI-04"):
        screen.shows("the message", lambda picture: picture.has(turn.text))
        run.give_it_a_moment("show why", lambda: screen.glance().spells(reason), moments=2)
        if not (picture := screen.repainted()).spells(reason):
            news = picture.words_since(before) - words_in(turn.text)
            assert news != set(), "it shows a reason"
            run.skip("It has words of its own for the reason, which cannot be judged.")


@scenario("workbench/send-while-working", one_store=True)
def send_while_working(screen: Screen, run: Run) -> None:
    """Enter is pressed during a Turn. If that message is not admitted, its draft stays."""
    screen.start_and_show()
    turn, text = screen.begin_by_keys(), run.witness.message()
    screen.type(text)
    screen.press("send")
    run.until("no pending send", lambda s: all(o.status != "pending" for o in s.operations))
    screen.shows("no hint", lambda picture: not picture.sending)
    is_shown = screen.repainted().has(text)
    turn.finish()
    run.until("the Turn to end", lambda s: s.live != turn.id or run.witness.has_heard(text))
    run.give_it_a_moment("take it from a queue", lambda: run.witness.has_heard(text), moments=2)
    if run.witness.has_heard(text):
        run.does_not_apply("The target takes a message during a Turn, and refuses none.")

    with rule("UI-04", timed=True):
        assert is_shown, "the draft is still there"
        screen.wait_for_your_move()
        screen.press("send")
        run.wait_until_heard(text)


@scenario("workbench/resized-in-a-turn", one_store=True, since=4)
def resized_in_a_turn(screen: Screen, run: Run) -> None:
    """There is a draft during a Turn, and the screen takes every size."""
    screen.start_and_show(100, 30)
    screen.begin_by_keys().say(" ".join(f"Point {n * 7919:x} is {n**3}." for n in range(20)))
    screen.type("kept words")
    screen.shows("the draft", lambda picture: picture.has("kept words"))
    for size in reversed(SIZES):
        screen.resize(*size_of(size))
        with rule("UI-06"):
            screen.shows("the draft", lambda picture: picture.has("kept words"))


@scenario("workbench/sizes", SIZES, one_store=True, of="interactive")
def sizes(screen: Screen, run: Run, size: str) -> None:
    """A refusal at one size, and then a Turn during which the screen takes every size."""
    text, reason = refused_for_its_agent(screen, run, size)
    with rule("UI-06"):
        screen.shows("the reason and the draft", lambda p: p.has(reason) and p.has(text))
        run.resume_if_halted()
        screen.shows("the person's label and the draft", lambda p: p.your_move and p.has(text))

    screen.press("send")
    run.turn_of(text).say("A reply that is long enough to wrap. " * 12)
    screen.shows("no hint", lambda picture: not picture.sending)
    screen.type("kept words")
    for other in sorted(SIZES, key=lambda other: other == size):
        screen.resize(*size_of(other))
        with rule("UI-06"):
            screen.shows("the label and the draft", lambda p: p.working and p.has("kept words"))


@scenario("workbench/large-content", one_store=True)
def large_content(screen: Screen, run: Run) -> None:
    """A reply of 10,000 lines, and then a pasted draft of 20 kB."""
    screen.start_and_show()
    turn = screen.begin_by_keys()
    turn.say("".join(f"row {number * 7919:x}\n" for number in range(1, 10_001)))
    draft = "".join(f"pasted line {number:04} of a long draft\n" for number in range(620))
    tail = run.witness.message()

    # Many agents let an answer trickle onto the screen, which takes long and is no fault.
    if not run.identity.has_steps:
        turn.finish()
        run.outcome(turn)
    label: Any = "working" if run.identity.has_steps else "your_move"

    with rule("UI-07", timed=True):
        screen.shows("the label and the reply", lambda p: p.has("row"), due=False, label=label)
        screen.paste(draft)
        screen.type(tail)
        screen.shows("the draft's end", lambda p: p.has(tail))
        if run.identity.has_steps:
            screen.shows_label("working", tail)
            turn.finish()
            screen.shows_label("your_move", tail, due=False)
        screen.press("send")
        run.wait_until_heard(tail)
        assert draft.strip() in run.witness.history(), "the whole draft reaches the model"
