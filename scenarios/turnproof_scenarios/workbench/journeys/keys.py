"""What keys do, and what typed or shown text must never do."""

from string import ascii_letters, digits, punctuation

from turnproof.journey import Provider, Run, Screen, Variant, rule, scenario

MARKUP = "[bold]loud[/bold] [/nothing] <b>tag</b>"
ESCAPES = "\x1b[2J \x1b[31m \x1b]0;title\x07 \x9b1m"
ORDERS = "\x1b]0;not-a-title\x07 and \x1b]52;c;bm90LWEtY29weQ==\x07"
OBEYED = {"title: not-a-title", "clipboard: not-a-copy"}
ENDINGS = (*(Variant(key, of="interactive") for key in ("end", "cancel")), Variant("stop", since=4))


@scenario("workbench/permission-keys", ("allow", "deny"), one_store=True, of="interactive")
def permission_keys(screen: Screen, run: Run, answer: str) -> None:
    """Every letter is typed while the agent asks. Only the declared key answers it."""
    screen.start_and_show()
    turn, tool = screen.begin_by_keys(), run.witness.tool()
    turn.call(tool)
    run.question(tool)
    # The usual keys of a prompt come first, while the draft is still empty.
    letters = "ynq" + (ascii_letters + digits if answer == "allow" else "")

    with rule("UI-05", timed=True):
        screen.shows("the call", lambda picture: picture.has(tool.name))
        with screen.unchanged():
            screen.type(letters)
            screen.shows("the letters, and the focus", lambda p: p.marks_the_end_of(letters))
        screen.press(answer)
        run.outcome(turn)
        assert run.witness.runs_of(tool) == (1 if answer == "allow" else 0), (
            "the key gives that answer"
        )


@scenario("workbench/control-keys", ENDINGS, one_store=True)
def control_keys(screen: Screen, run: Run, action: str) -> None:
    """A send, an interrupt and any end of the Run, by keys alone."""
    screen.start_and_show()

    with rule("UI-05", timed=True):
        turn = run.turn_of(screen.enter())
    screen.shows_label("working")
    with rule("UI-05", timed=True):
        screen.press("interrupt")
        assert run.outcome(turn) == "cancelled", "the key interrupts the Turn"
        turn.wait_until_disconnected()
    if action == "stop":
        return
    run.resume_if_halted()
    screen.wait_for_your_move()
    with rule("UI-05"):
        screen.press(action)
        status = "completed" if action == "end" else "cancelled"
        run.until(f"a {status} Run", lambda state: state.status == status, due=True)


@scenario("workbench/resume-key", one_store=True, of="interactive")
def resume_key(screen: Screen, run: Run) -> None:
    """A halted Run is resumed by keys."""
    run.start()
    turn = run.whole_turn()
    run.shut_down()
    with run.witness.agent_that("fails to start"):
        run.open()
        run.send(run.witness.message())
        run.until("a halted Run", lambda state: "resume" in state.offered)
    screen.show()
    screen.shows("the transcript", lambda picture: picture.has(turn.text), due=False)

    with rule("UI-05"):
        screen.press("resume")
        run.until("the person's move", lambda state: state.status == "blocked", due=True)


@scenario("workbench/double-enter", one_store=True)
def double_enter(screen: Screen, run: Run) -> None:
    """Two presses with no gap between them."""
    screen.start_and_show()
    text = run.witness.message()
    screen.type(text)
    screen.press("send", times=2)
    turn = run.turn_of(text)
    turn.finish()
    run.outcome(turn)
    run.whole_turn()

    with rule("UI-08"):
        state = run.read()
        assert run.witness.times_heard(text) == 1, "the model gets the message once"
        if not run.identity.has_steps:
            return
        assert state.times_said(text) == 1, "the transcript has it once"
        if not (sends := [each for each in state.operations if text in (each.text or "")]):
            screen.give_up("`read_run` lists no send with the text that the screen sent.")
        assert len(sends) == 1, "the screen submitted one send"


@scenario("workbench/pasted-newline", one_store=True)
def pasted_newline(screen: Screen, run: Run) -> None:
    """A paste has line breaks in it and at its end. All of it goes as one message, on Enter."""
    screen.start_and_show()
    tail = run.witness.message()

    with rule("UI-08", timed=True):
        screen.paste("line-one\nline-two\n")
        screen.type(tail)
        screen.repainted()
        state = run.read()
        assert (len(state.turns), len(state.operations), run.witness.history()) == (0, 0, ""), (
            "the paste has sent nothing"
        )
        screen.press("send")
        run.wait_until_heard(tail)
        assert _messages_with(run, "line-one", "line-two", tail) == [True], (
            "Enter sends all the lines as one message"
        )


def _messages_with(run: Run, *parts: str) -> list[bool]:
    """For each message at the model that has one of these, whether it has them all."""
    if run.identity.has_steps:
        texts = run.witness.heard()
    else:
        requests = [each.request for each in run.witness.model.exchanges[-1:]]
        messages = [each for request in requests for each in request.messages]
        texts = [" ".join(part.text for part in each.parts) for each in messages]
    found = [[part in text for part in parts] for text in texts]
    return [all(each) for each in found if any(each)]


@scenario("workbench/control-sequences", ("answer", "output"), one_store=True, since=4)
def control_sequences(screen: Screen, run: Run, provider: Provider, source: str) -> None:
    """The model's answer or a command's output tries to set the title and the clipboard."""
    screen.start_and_show(120, 40)
    turn, text = screen.begin_by_keys(), f"From {ORDERS} to theend\n"
    if source == "answer":
        turn.say(text)
        turn.finish()
    else:
        turn.call(tool := run.witness.tool(prints=[text.encode()]))
    provider.play_out(turn)
    if source == "output":
        provider.expect_a_run_of(tool)
    run.give_it_a_moment("show it", lambda: screen.glance().has("theend"), moments=3)
    picture = screen.repainted()
    if not (picture.has("theend") or OBEYED.intersection(picture.frame.obeyed)):
        run.does_not_apply("The target does not show that text.")

    with rule("UI-10"):
        assert sorted(OBEYED.intersection(picture.frame.obeyed)) == [], (
            "the terminal is told to set no title or clipboard"
        )
        assert picture.controls == [], "no control character reaches the terminal"


@scenario("workbench/hostile-text", ("agent", "person", "draft"), one_store=True, of="interactive")
def hostile_text(screen: Screen, run: Run, source: str) -> None:
    """Text that a terminal or a renderer would obey."""
    screen.start_and_show()
    hostile = f"{MARKUP} {ESCAPES} theend"
    if source == "agent":
        run.begin().say(hostile)
    elif source == "person":
        text = f"{run.witness.message()} {hostile}"
        run.turn_of(text, run.send(text))
    else:
        screen.paste(hostile)

    with rule("UI-10"):
        picture = screen.shows("the text's end", lambda picture: picture.has("theend"))
        assert picture.controls == [], "no control character reaches the terminal"
        assert picture.has(MARKUP), "markup is shown as text"
        # An input field may drop the escapes in a paste. Nothing may drop them from a transcript.
        assert source == "draft" or picture.has("[2J [31m"), "escape sequences are shown as text"


@scenario("workbench/hostile-tool", one_store=True, of="interactive", since=3)
def hostile_tool(screen: Screen, run: Run) -> None:
    """The same text in a call that awaits permission, and control characters in a tool's output."""
    screen.start_and_show(200, 60)
    turn, noisy = screen.begin_by_keys(), run.witness.tool("noisy")
    turn.call(hostile := run.witness.tool(word=f"{MARKUP} {ESCAPES}"), noisy)
    asked = run.question(hostile, noisy)
    assert asked is not None, "it asks before it runs"
    picture = screen.shows("the call", lambda picture: picture.has(hostile.name))
    screen.repainted()  # or the denial may come before the prompt is painted
    run.permit(asked, allow=False)
    state = run.until("the next request", lambda s: not s.live or {*s.permissions} - {asked})
    for request in state.permissions:
        run.permit(request, allow=True)
    run.outcome(turn)
    run.resume_if_halted()
    screen.wait_for_your_move()

    with rule("UI-10"):
        controls = {control for each in screen.frames_since() for control in each.controls}
        assert controls == set(), "no frame has a control character"
        assert picture.has("[bold]loud[/bold]"), "the call's markup is shown as text"


@scenario("workbench/every-character", ("your-move", "working"), one_store=True, since=3)
def every_character(screen: Screen, run: Run, state: str) -> None:
    """Each letter, digit and sign is typed. None of them is a command."""
    screen.start_and_show(200, 60)
    if state == "working":
        screen.begin_by_keys()
    typed = "q" + ascii_letters + digits + punctuation + "end"

    with rule("UI-05"), screen.unchanged():
        screen.type(typed[:4])  # a sign may be a command as long as the draft is empty
        screen.shows("the first of them", lambda picture: picture.has(typed[:4]))
        screen.type(typed[4:])
        screen.shows(
            "them all, and the focus", lambda p: p.spells(typed) and p.marks_the_end_of(typed[-3:])
        )


@scenario("workbench/double-enter-later", one_store=True, since=3)
def double_enter_later(screen: Screen, run: Run) -> None:
    """The agent is ready and the model quick, so a second send would not be refused as busy."""
    screen.start_and_show()
    run.whole_turn()
    screen.shows("the reply", lambda picture: picture.your_move and picture.has("Done."))
    run.witness.answer_at_once(text := run.witness.message())
    screen.paste("line-one\r\nline-two\r")
    screen.type(text)
    screen.press("send", times=3)
    run.until("its Turn to end", lambda state: len(state.turns) > 1 and not state.live)
    screen.wait_for_your_move()
    screen.press("send")
    screen.repainted()
    run.until("the person's move", lambda state: not state.live and state.status == "blocked")

    with rule("UI-08"):
        state = run.read()
        parts = ("line-one", "line-two", text)
        sends = [each for each in state.operations if any(p in (each.text or "") for p in parts)]
        assert _messages_with(run, *parts) == [True], "all the lines go as one message"
        assert run.witness.times_heard(text) == 1, "the model gets it once"
        if run.identity.has_steps:
            assert (len(state.turns), len(sends)) == (2, 1), "there is one send and one Turn for it"
