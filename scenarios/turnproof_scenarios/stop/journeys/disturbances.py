"""A second send, a kill and strange output, each in the middle of a Turn."""

from turnproof.journey import Run, Variant, rule, scenario
from turnproof.protocol import Operation

LOCALES = {
    "as-it-is": None,
    "ascii": {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}


@scenario("stop/send-while-live", proves=("STOP-08",))
def send_while_live(run: Run) -> None:
    """A second message is sent while the model holds the first."""
    run.start()
    first, text = run.begin(), run.witness.message()
    run.witness.answer_at_once(text)

    send = run.send(text)
    run.let_it_arrive()
    first.finish()

    sent = [(text, run.settled(send))]
    catch_up(run, sent)
    with rule("STOP-08"):
        check_none_was_dropped(run, sent)


@scenario(
    "stop/sends-while-busy",
    ("streaming", "asking", Variant("many", since=4)),
    proves=("STOP-08",),
    one_store=True,
    since=3,
)
def sends_while_busy(run: Run, when: str) -> None:
    """Two more messages, or twelve, are sent while the first Turn is live."""
    if when == "many" and run.identity.speaks == "terminal":
        run.does_not_apply("A screen does not show what has become of so many messages.")
    run.start()
    first, texts = run.begin(), [run.witness.message() for _ in range(12 if when == "many" else 2)]
    if when == "asking":
        first.call(tool := run.witness.tool())
        run.question(tool)
    else:
        first.say("Half of it.")

    for text in texts:
        run.witness.answer_at_once(text)
    sends = [run.send(text) for text in texts]
    run.let_it_arrive()
    if when != "asking":
        first.finish()
    run.deny_until_the_end(first)

    sent = [(text, run.settled(send)) for text, send in zip(texts, sends, strict=True)]
    catch_up(run, sent)
    with rule("STOP-08"):
        check_none_was_dropped(run, sent)


@scenario("stop/same-message-twice", one_store=True, since=4)
def same_message_twice(run: Run) -> None:
    """While the model holds a Turn, the person sends another message, and then the same again."""
    run.start()
    first, text = run.begin(), run.witness.message()
    run.witness.answer_at_once(text)

    sends = [run.send(text), run.send(text)]
    run.let_it_arrive()
    first.finish()

    sent = [(text, run.settled(send)) for send in sends]
    catch_up(run, sent)
    with rule("STOP-08"):
        taken = sum(send.status == "applied" for _, send in sent) - turned_down(run)
        assert run.witness.times_heard(text) >= taken, "each that was taken reaches the model"


def catch_up(run: Run, sent: list[tuple[str, Operation]]) -> None:
    """The control is a later message. Once that is answered, the earlier ones are overdue."""
    taken = [text for text, send in sent if send.status == "applied"]
    run.until("every Turn to end", lambda state: not state.live)
    if not turned_down(run):
        run.wait_briefly_for(
            "the model to get them", lambda: all(map(run.witness.has_heard, taken))
        )
        run.until("every Turn to end", lambda state: not state.live)
    run.resume_if_halted()
    run.whole_turn()


def check_none_was_dropped(run: Run, sent: list[tuple[str, Operation]]) -> None:
    times = [(send.status, run.witness.times_heard(text)) for text, send in sent]
    assert max(n for _, n in times) <= 1, "none reaches the model or the agent twice"
    in_silence = max(times.count(("applied", 0)) - turned_down(run), 0)
    assert in_silence == 0, "one that was taken reaches the model, unless its Turn is seen to stop"


def turned_down(run: Run) -> int:
    """A Turn that fails, or that a later message cancels, is not dropped in silence."""
    return sum(outcome in ("failed", "cancelled") for outcome in run.read().outcomes[1:])


@scenario("stop/killed-runtime", ("mid-stream", "mid-tool"))
def killed_runtime(run: Run, when: str) -> None:
    """The runtime is killed outright, and opened again."""
    run.start()
    turn, tool = run.begin(), run.witness.tool("polite")
    if when == "mid-tool":
        run.run_tool(turn, tool)
    else:
        turn.say("Half of it.")

    run.kill()

    with rule("STOP-09", timed=True):
        with run.recovering():
            run.open()
        check_recovered(run, [turn.text])
        assert run.witness.runs_of(tool) == (1 if when == "mid-tool" else 0), "no tool runs again"


@scenario("stop/killed-again", ("asking", "before-first-byte"), one_store=True, since=3)
def killed_again(run: Run, when: str) -> None:
    """After a whole Turn the runtime is killed in the next, and then in one more."""
    run.start()
    texts = [run.whole_turn().text]
    for _ in range(2):
        turn, tool = run.begin(), run.witness.tool()
        texts.append(turn.text)
        if when == "asking":
            turn.call(tool)
            if run.question(tool) is None:
                run.does_not_apply("The target has run the call without asking, which is STOP-06.")

        run.kill()

        with rule("STOP-09", timed=True):
            with run.recovering():
                run.open()
            assert run.witness.runs_of(tool) == 0, "a call that was never allowed does not run"
            # A runtime may keep a request across a restart, if it can then act on the answer.
            kept = run.read().permissions[:1]
            allowed = [run.settled(run.permit(each, allow=True)).status for each in kept]
            if allowed == ["applied"]:
                run.wait_until_started(tool)
                run.until("the Turn to end", lambda state: not state.live)
            check_recovered(run, texts)
            assert run.witness.runs_of(tool) == allowed.count("applied"), "only an allow runs it"


def check_recovered(run: Run, texts: list[str]) -> None:
    if any(turn.assumed for turn in run.read().turns):
        run.skip("Only our own client says what has become of the Turn and its message.")
    else:
        state = run.until("nothing live", lambda s: not s.live and s.status != "running", due=True)
        assert state.permissions == (), "no request is left open"
        assert {state.times_said(text) for text in texts} == {1}, "each message is there once"
    run.resume_if_halted()
    run.whole_turn()
    assert set(map(run.read().times_said, texts)) == {1}, (
        "each message is there once after a new Turn too"
    )
    assert set(map(run.witness.times_heard, texts)) == {1}, "none is sent to the model again"


@scenario("stop/strange-output", tuple(LOCALES), one_store=True)
def strange_output(run: Run, locale: str) -> None:
    """A tool prints several scripts, line separators and bytes that are no UTF-8."""
    if env := LOCALES[locale]:
        run.restart_with(env)
    run.start()
    turn = run.begin()
    run.run_tool(turn, run.witness.tool("noisy"))

    with rule("STOP-10", timed=True):
        assert run.outcome(turn) is not None, "the Turn ends"


@scenario("stop/binary-output", one_store=True, since=4)
def binary_output(run: Run) -> None:
    """A tool prints every value of a byte, and goes on for more than a pipe holds."""
    run.witness.need_a_command_line()
    run.start()
    turn = run.begin()
    run.run_tool(turn, run.witness.tool(prints=[bytes(range(256)) * 1200]))

    with rule("STOP-10", timed=True):
        assert run.outcome(turn) is not None, "the Turn ends"
