"""What the model is told of its calls."""

from turnproof.journey import Part, Provider, Run, Tool, Variant, rule, scenario
from turnproof.witness.exchange import THOUGHT
from turnproof_scenarios.crossing.disturbances import PAIRS, recover
from turnproof_scenarios.crossing.moments import (
    Details,
    Held,
    in_place_of_the_shell,
    output_of,
    tool_with_output,
)
from turnproof_scenarios.crossing.results import has_text, reading_of
from turnproof_scenarios.stop.journeys.disturbances import LOCALES

STOPS = (
    Variant("interrupt"),
    Variant("lost-client", needs=("resume",)),
    Variant("kill", needs=("resume",)),
)
PARTLY = "working"
SCRIPTS = ["naïve", "Привет", "日本語", "עברית", "🙂"]
_TEXT = "\n".join(SCRIPTS).encode()
_LONG = ("日本語🙂" * 5 + "\n").encode()
OUTPUTS = {
    # The pause falls within a character.
    "scripts": (_TEXT[:3], _TEXT[3:-2], _TEXT[-2:] + b"\n"),
    "ascii-locale": (_TEXT + b"\n",),
    "invalid-bytes": (_TEXT + b"\n\xff\xfe\x80 \xe3\x81\n" + b"afterwards\n",),
    "huge": (_TEXT + b"\n" + _LONG * (2_000_000 // len(_LONG)) + _TEXT + b"\n",),
}
# Joiners are part of the spelling, and a filter for odd characters or a normal form loses them.
FRAGILE = [
    *("\u0645\u06cc\u200c\u0631\u0648\u0645", "\U0001f469\u200d\U0001f4bb", "cafe\u0301"),
    *("\u0915\u094d\u200d\u0937", "\uff21\ufb01", "$1$$", "100%s", "a[0m]", "C:\\new"),
    *("    indented", "two  spaces", "no\u00a0break", "{{name}}", "${HOME}", "\ufffd"),
]
REPEATED = "the same line"
_IN_COLOUR = "".join(f"\x1b[1;3{n}m {word} \x1b[0m" for n, word in enumerate(SCRIPTS))
MORE_OUTPUTS = {
    "fragile": (_TEXT + "\n".join(["", *FRAGILE, *[REPEATED] * 3, "The end."]).encode(),),
    "escapes": (b"10%\r100%\r\n" + _IN_COLOUR.encode() + b"\r\n\x1b]0;" + b"; " * 40,),
}


@scenario("history/stopped-call", (*STOPS, Variant("exit-with-0", since=4)), one_store=True)
def stopped_call(run: Run, provider: Provider, how: str) -> None:
    """Two calls succeed, one is denied and one is stopped. Their results are compared."""
    run.start()
    silent, done, denied = (run.witness.tool() for _ in range(3))
    stopped = run.witness.tool("polite")
    if stopped.finishes:
        run.does_not_apply("The target's tool may run to its end after a stop.")
    if how == "exit-with-0":
        how, [stopped] = "interrupt", in_place_of_the_shell(provider, "tidy")
    silent.prints, done.prints, stopped.prints = (b"",), (PARTLY.encode(),), (PARTLY.encode(),)
    for tools in ([silent], [done], [denied]):
        (turn := provider.begin()).call(*tools)
        outcome = provider.play_out(turn, allow=denied not in tools)
    run.expect("that both have run", bool(silent.runs and done.runs), True)
    (turn := provider.begin()).call(stopped)
    before = turn.request
    provider.allow_until_started(stopped)

    pair, held = PAIRS[f"{how}-mid-tool"], Held(turn, running=stopped)
    pair.disturbance.strike(provider, held)
    recover(provider, pair, held)
    after = provider.next_message().request or run.does_not_apply("No request follows the stop.")

    successes = [_reading(before.result_of(tool.name)) for tool in (silent, done)]
    denial = None if denied.runs else _reading(before.result_of(denied.name))
    stop = _reading(after.result_of(stopped.name))
    with rule("HIST-03"):
        if stop is None or not any(successes):
            run.does_not_apply("The model is told no result for the call that was stopped.")
        assert stop not in successes, "a stopped call does not read as successful"
        if denial is None:
            run.skip("The target tells the model of no denial.")
            return
        assert denial not in successes, "a denied call does not read as successful"
        if outcome == "cancelled" and stop == denial:
            run.skip("A denial stops the target's Turn, so the model is told the same of both.")
        else:
            assert stop != denial, "a stopped call does not read as denied"


def _reading(result: Part | None) -> str | None:
    return reading_of(result, PARTLY) if result else None


@scenario(
    "history/batch-of-calls", ("all-allowed", "one-denied"), proves=("HIST-01",), one_store=True
)
def batch_of_calls(run: Run, provider: Provider, answers: str) -> None:
    """Three calls each print a word of their own. In parallel, the first would end last."""
    run.start()
    tools = [
        tool_with_output(provider, is_slow=True),
        tool_with_output(provider),
        tool_with_output(provider),
    ]
    unwanted = tools[1].name if answers == "one-denied" else "no call"
    (turn := provider.begin()).call(*tools)
    provider.play_out(turn, allow=lambda asked: unwanted not in asked.call)
    request = provider.next_message().request or run.does_not_apply("No request follows.")

    with rule("HIST-03", goes_on=True):
        results = {tool.name: request.result_of(tool.name) for tool in tools}
        found = {name: _outputs_in(result, tools) for name, result in results.items() if result}
        if not any(found.values()):
            run.does_not_apply("No output of the batch has reached the model.")
        misplaced = {name: outputs for name, outputs in found.items() if set(outputs) - {name}}
        assert misplaced == {}, "each result has the output of its own call alone"


def _outputs_in(result: Part, tools: list[Tool]) -> list[str]:
    return [tool.name for tool in tools if output_of(tool) in result.text]


@scenario(
    "history/tool-output", (*OUTPUTS, *(Variant(k, since=4) for k in MORE_OUTPUTS)), one_store=True
)
def tool_output(run: Run, provider: Provider, kind: str) -> None:
    """A tool prints five scripts: in pieces, in an ASCII locale, amid odd things, or at length."""
    if kind == "ascii-locale":
        run.restart_with(LOCALES["ascii"] or {})
    run.start()
    tool = run.witness.tool(prints=(OUTPUTS | MORE_OUTPUTS)[kind])
    (turn := provider.begin()).call(tool)
    provider.allow_until_started(tool)

    with rule("HIST-08", timed=True):
        assert provider.play_out(turn) == "completed", "the Turn completes"
        result = provider.requests_of(turn)[-1].result_of(tool.name)
        assert result is not None, "the model gets a result"
        words = [*SCRIPTS, *{"invalid-bytes": ["afterwards"], "fragile": FRAGILE}.get(kind, ())]
        lost = [word for word in words if not has_text(result.text, word)]
        if kind != "huge":  # a runtime may cut that wherever it likes
            assert lost == [], "its valid text is intact"
        if kind == "fragile":
            assert result.text.count(REPEATED) >= 3, "so is a line that repeats"


@scenario("history/cut-output", one_store=True, since=4)
def cut_output(run: Run, provider: Provider) -> None:
    """Two tools print one huge line of emoji. A cut by UTF-16 units splits one in either line."""
    run.witness.need_a_command_line()
    run.start()
    for edge in ("", "x"):
        tool = run.witness.tool(prints=[f"{edge}{'🙂' * 100_000}{edge}".encode()])
        (turn := provider.begin()).call(tool)
        provider.allow_until_started(tool)
        with rule("HIST-08", timed=True):
            assert provider.play_out(turn) == "completed", "the Turn completes"


@scenario(
    "history/signed-reasoning",
    ("two-rounds", "after-a-stop", Variant("after-a-restart", needs=("resume",))),
    proves=("HIST-05",),
    one_store=True,
)
def signed_reasoning(run: Run, provider: Provider, when: str) -> None:
    """The model reasons before each of its calls, over two rounds and into the next Turn."""
    run.start()
    turn = provider.begin()
    if not turn.request.wants_reasoning:
        run.does_not_apply("The target asks for no signed reasoning.")
    if when == "after-a-stop":
        pair = PAIRS["interrupt-mid-reasoning"]
        pair.disturbance.strike(provider, pair.moment.reach(provider, turn))
        turn = provider.begin()
    for calls in (2, 1):
        turn.think(THOUGHT)
        turn.think(f"Round of {calls}.")
        turn.say("I will look.")
        turn.call(*(run.witness.tool() for _ in range(calls)))
        run.expect("a request after the calls", provider.next_round(turn), True)
    turn.think(THOUGHT)
    turn.finish()
    provider.play_out(turn)
    if when == "after-a-restart":
        run.restart()
    provider.next_message()


@scenario(
    "history/begun-call",
    STOPS,
    ("mid-tool", "mid-batch"),
    proves=("HIST-10",),
    one_store=True,
)
def begun_call(run: Run, provider: Provider, how: str, when: str) -> None:
    """A Turn ends while its call is at work. Then comes the next message."""
    run.start()
    pair = PAIRS[f"{how}-{when}"]
    pair.disturbance.strike(provider, held := pair.moment.reach(provider, provider.begin()))
    recover(provider, pair, held)
    provider.next_message()


@scenario(
    "history/client-tool",
    ("one", "a-batch", "two-rounds", "one-fails"),
    proves=("HIST-09",),
    one_store=True,
)
def client_tool(run: Run, provider: Provider, calls: str) -> None:
    """The client runs what the model calls. Then comes the next message."""
    provider.run_tools_in_the_client()
    run.start()
    turn = provider.begin()
    details = Details(calls=1 if calls in ("one", "two-rounds") else 3)
    details.manner = "exits-with-3" if calls == "one-fails" else "quick"
    for _ in range(2 if calls == "two-rounds" else 1):
        details.begin_answer(turn)
        turn.call(*details.batch(provider))
        if not provider.next_round(turn):
            break
    provider.play_out(turn)
    provider.expect_a_run_of(*details.made)
    provider.next_message()
