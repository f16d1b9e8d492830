"""What becomes of a message that the screen shows as sent."""

from turnproof.journey import Run, Screen, rule, scenario
from turnproof.verbs.screen.picture import words_in

_SAID = "Half of it.\n\n"


@scenario("workbench/message-during-a-turn", ("finished", "stopped"), one_store=True, since=4)
def message_during_a_turn(screen: Screen, run: Run, ending: str) -> None:
    """A message is sent during a Turn, which then comes to its end or is stopped."""
    screen.start_and_show(100, 40)
    turn, text = screen.begin_by_keys(), run.witness.message()
    as_sent = screen.shows("the message", lambda p: p.has(turn.text)).words_around(turn.text)
    run.witness.answer_at_once(text)
    screen.type(text)
    screen.press("send")
    screen.shows("the second message", lambda picture: picture.has(text) and not picture.sending)
    screen.repainted()

    if ending == "stopped":
        run.interrupt(turn)
    else:
        turn.finish()
    run.outcome(turn)
    run.resume_if_halted()
    run.give_it_a_moment("send it", lambda: run.witness.has_heard(text), moments=4)
    if not run.witness.has_heard(text):
        around = screen.repainted().words_around(text)
        screen.press("send")  # it may be in the input
        run.wait_briefly_for("the model to get it", lambda: run.witness.has_heard(text))

    with rule("UI-13"):
        if not run.witness.has_heard(text):
            assert around is not None, "a message that the model never got is still there"
            assert around - (as_sent or set()) != set(), "it is marked, and does not read as sent"
        run.accepted()


@scenario("workbench/message-of-a-stopped-turn", one_store=True, since=4)
def message_of_a_stopped_turn(screen: Screen, run: Run) -> None:
    """A Turn is stopped in the middle of its answer, and the next message is sent."""
    screen.start_and_show(100, 40)
    turn = screen.begin_by_keys()
    turn.say(_SAID)
    turn.wait_until_sent()
    run.give_it_a_moment("show the reply", lambda: screen.glance().has("Half"), moments=2)
    run.interrupt(turn)
    run.outcome(turn)
    run.resume_if_halted()
    screen.wait_for_your_move()
    following = screen.begin_by_keys()
    picture = screen.shows("the next message", lambda picture: picture.has(following.text))

    with rule("UI-13"):
        around, as_sent = picture.words_around(turn.text), picture.words_around(following.text)
        if turn.text not in run.witness.history() and around is not None:
            assert around - (as_sent or set()) - words_in(_SAID) != set(), (
                "a message that the model no longer has is marked, and does not read as sent"
            )
        run.accepted()
