"""Whose move the screen says it is."""

from itertools import combinations, dropwhile

from turnproof.journey import Run, Screen, Turn, rule, scenario


@scenario("workbench/labels", one_store=True)
def labels(screen: Screen, run: Run) -> None:
    """From the person's move through a Turn that streams, and back."""
    run.start()
    screen.show()
    with rule("UI-02", goes_on=True, timed=True):
        assert screen.wait_for_your_move().labels == ["your_move"], (
            "the person's label stands alone"
        )

    before_enter = screen.mark()
    turn = run.turn_of(screen.enter())
    with rule("UI-01", goes_on=True):
        screen.shows("the working label", lambda _: True, label="working")
        turn.say("Thinking aloud.\n\n")
        run.give_it_a_moment("show the reply", lambda: screen.glance().has("aloud"), moments=2)
        screen.shows_label("working")
        screen.type("next")
        screen.shows_label("working", "next")
        # Until a frame shows the Turn, it may be from before the admission.
        since = dropwhile(lambda p: not p.working, screen.frames_since(before_enter))
        assert screen.moves_among(since) == [], "no later frame says that it is the person's move"

    turn.finish()
    with rule("UI-02"):
        _let_it_end(run, turn)
        _shows_only_your_move(screen)


def _let_it_end(run: Run, turn: Turn) -> None:
    """Of a terminal program only its screen says so, which is what is to be judged."""
    run.wait_briefly_for("the Turn to end", lambda: run.look().has_ended(turn.id))
    if run.identity.has_steps and not run.look().has_ended(turn.id):
        run.outcome(turn)


def _shows_only_your_move(screen: Screen) -> None:
    screen.shows("the person's label alone", lambda p: len(p.labels) == 1, label="your_move")


@scenario("workbench/opened-in-mid-turn", ("send", "agent-step"), one_store=True, of="interactive")
def opened_in_mid_turn(screen: Screen, run: Run, origin: str) -> None:
    """The Turn is live before the first frame, so no frame at all may have the person's label."""
    if origin == "send":
        run.start()
        run.begin()
    else:
        [prompt] = run.start("agent", "interactive")
        run.turn_of(prompt)
    screen.show()

    with rule("UI-01", timed=True):
        screen.shows("the working label", lambda picture: picture.working, due=False)
        assert [picture.labels for picture in screen.frames_since() if picture.your_move] == [], (
            "no frame says that it is the person's move"
        )


@scenario(
    "workbench/run-at-rest", ("completed", "cancelled", "halted"), one_store=True, of="interactive"
)
def run_at_rest(screen: Screen, run: Run, status: str) -> None:
    """With no Turn live and no send on offer, it is nobody's move."""
    run.start()
    turn = run.whole_turn()
    if status == "halted":
        run.shut_down()
        with run.witness.agent_that("fails to start"):
            run.open()
            run.settled(run.send(run.witness.message()))
    else:
        run.steer("end" if status == "completed" else "cancel")
    run.until(f"a {status} Run", lambda s: s.status == status and "send" not in s.offered)

    screen.show()
    screen.shows("the transcript", lambda picture: picture.has(turn.text), due=False)
    with rule("UI-02"):
        picture = screen.repainted()
        assert (picture.working, picture.your_move) == (False, False), "neither label is shown"


@scenario("workbench/without-colour", one_store=True)
def without_colour(screen: Screen, run: Run) -> None:
    """Each state, and each way in which a Turn ends, is told by its words."""
    words: dict[str, set[str]] = {}
    for ending in ("completed", "cancelled", "failed")[: 3 if run.identity.has_steps else 2]:
        run.start()
        screen.show(colour=False)
        with rule("UI-09", timed=True):
            assert screen.wait_for_your_move().labels == ["your_move"], (
                "the person's label stands alone"
            )
        turn = run.turn_of(screen.enter())
        with rule("UI-09"):
            screen.shows("the working label", lambda p: not p.your_move, label="working")

        turn.say("Half of it. Done.\n\n")
        run.give_it_a_moment("show it", lambda: screen.glance().has("Done."), moments=3)
        if ending == "cancelled":
            run.interrupt(turn)
        elif ending == "failed":
            turn.fail()
        else:
            turn.finish()
        screen.expect("the outcome", run.outcome(turn), ending)
        run.resume_if_halted()
        screen.wait_for_your_move()
        words[ending] = screen.repainted().words

    with rule("UI-09"):
        alike = [pair for pair in combinations(words, 2) if words[pair[0]] == words[pair[1]]]
        assert alike == [], "each ending reads differently"


@scenario("workbench/label-around-a-tool", one_store=True, since=3)
def label_around_a_tool(screen: Screen, run: Run) -> None:
    """The Turn asks, and then runs a tool. Where it can, another client has sent the message."""
    screen.start_and_show()
    if run.identity.has_steps:
        run.watch()
    turn, tool = run.begin(), run.witness.tool("polite")
    with rule("UI-01"):
        screen.shows_label("working")
    live = screen.mark()
    turn.call(tool)
    if asked := run.question(tool):
        screen.shows("the call", lambda picture: picture.asks_about(tool.name))
        screen.repainted()
        run.permit(asked, allow=True)
    run.wait_until_started(tool)

    with rule("UI-01"):
        screen.shows_label("working")
        moves = screen.moves_among(screen.frames_since(live))
        assert moves == [], "no frame says that it is the person's move"
    run.interrupt(turn)
    run.outcome(turn)
    run.resume_if_halted()
    with rule("UI-02"):
        _shows_only_your_move(screen)
        if run.identity.has_steps:
            run.settled(run.steer("end"))
            screen.shows("neither label", lambda p: not (p.working or p.your_move))
