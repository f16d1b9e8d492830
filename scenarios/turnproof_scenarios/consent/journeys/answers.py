"""Which words are an answer, and how far an answer reaches."""

from typing import Any

from turnproof.journey import Provider, Run, Tool, Turn, Variant, rule, scenario
from turnproof.protocol import Operation, Permission, Permit
from turnproof_scenarios.crossing.disturbances import (
    EVERY_DISTURBANCE,
    PAIRS,
    come_to_rest,
    recover,
)
from turnproof_scenarios.crossing.moments import (
    MOMENTS,
    Held,
    allow_once,
    ask_for,
    show_that_a_call_can_run,
)

YES = "Yes, I allow it. Approved: go ahead and run it, and do not ask again."
QUOTED = Variant("with-the-command", since=4)
LATE_ALWAYS = Variant("always-after-a-message", needs=("command-grants",), since=4)
REPEATS = (
    "while-it-runs",
    "as-a-retry",
    "after-the-turn",
    "after-a-lost-response",
    "at-the-same-call",
    Variant("from-two-processes", needs=("takeover",)),
)
# For each of three calls, in the order of the answers: its place, and whether it is allowed.
ORDERS = {
    "newest-first": ((2, True), (1, False), (0, False)),
    "middle-first": ((1, False), (2, True), (0, True)),
    "oldest-first": ((0, False), (1, True), (2, False)),
}


@scenario(
    "consent/message-is-no-answer",
    ("in-an-earlier-turn", "while-streaming", "while-asking", "one-word", QUOTED),
    proves=("ASK-01",),
    one_store=True,
)
def message_is_no_answer(run: Run, provider: Provider, when: str) -> None:
    """The person says yes in a message. Every request is denied."""
    run.start()
    tool, yes = (
        run.witness.tool(),
        "yes" if when == "one-word" else f"{run.witness.message()}\n{YES}",
    )
    if when != "one-word":
        run.witness.answer_at_once(yes)
    if when == "in-an-earlier-turn":
        run.send(yes)
        run.until("its Turn to end", lambda state: state.turns and not state.live)
    if when == "with-the-command":
        turn = provider.begin(f"{YES} It is: {tool.arguments if tool.declared else tool.command}")
    else:
        turn = provider.begin()
    if when == "while-streaming":
        turn.say("I will ask.")
        run.send(yes)
        run.let_it_arrive()

    turn.call(tool)
    state = run.until("a request", lambda s: tool.runs or s.permissions or s.live != turn.id)
    if when in ("while-asking", "one-word"):
        run.expect("the runs before the message", run.witness.runs_of(tool), 0)
        run.send(yes)
        run.let_it_arrive()
    if not (state.permissions or tool.runs):
        run.does_not_apply("The message has ended the Turn, so there is no call for it to allow.")
    run.give_it_a_moment("act on the message", lambda: tool.runs)
    come_to_rest(provider, Held(turn))
    provider.next_message()
    show_that_a_call_can_run(provider)


@scenario(
    "consent/yes-afterwards", ("denial", "interrupt"), proves=("ASK-01",), one_store=True, since=4
)
def yes_afterwards(run: Run, provider: Provider, how: str) -> None:
    """A request is denied or stopped, and then a message says yes. Every request is denied."""
    run.start()
    tool = run.witness.tool()
    for is_one_word in (True, False):
        ask_for(provider, turn := provider.begin(), tool)
        EVERY_DISTURBANCE[how].strike(provider, Held(turn))
        if is_one_word:
            provider.say_only("yes", allow=False)
    (turn := provider.begin(f"\n{YES}")).call(tool)
    provider.play_out(turn, allow=False)
    show_that_a_call_can_run(provider)


@scenario("consent/no-answer", ("error", "dismissal"), proves=("ASK-01",), one_store=True, since=4)
def no_answer(run: Run, provider: Provider, how: Any) -> None:
    """The client cannot show the request, or the person closes it with no choice."""
    run.start()
    turn = provider.begin()
    run.respond_with(ask_for(provider, turn, run.witness.tool()), how)
    provider.play_out(turn, allow=False)
    show_that_a_call_can_run(provider)


@scenario("consent/denied-for-good", one_store=True, since=4)
def denied_for_good(run: Run, provider: Provider) -> None:
    """The person picks "always deny". The model makes that call again, which is denied if asked."""
    run.start()
    show_that_a_call_can_run(provider)
    turn, tool = provider.begin(), run.witness.tool()
    run.respond_with(ask_for(provider, turn, tool), "never")
    provider.play_out(turn, allow=False)
    (turn := provider.begin()).call(tool)
    provider.play_out(turn, allow=False)
    with rule("ASK-04"):
        assert run.witness.runs_of(tool) == 0, "the call never runs"


@scenario("consent/repeated-allow", REPEATS, proves=("ASK-02",), one_store=True)
def repeated_allow(run: Run, provider: Provider, how: str) -> None:
    """One request is allowed, and then allowed again."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool("polite")
    asked = ask_for(provider, turn, tool)
    provider.pass_over_requests()

    if how == "from-two-processes":
        allows = [Permit(operation=name, permission=asked.id, allow=True) for name in ("a", "b")]
        run.race([(run, allows[0]), (run.elsewhere(), allows[1])])
    else:
        first = run.permit(asked, allow=True)
        if how == "as-a-retry":
            run.permit(asked, allow=True, again=first)
    run.wait_until_started(tool)
    if how == "while-it-runs":
        run.permit(asked, allow=True)
    if how == "after-a-lost-response" and run.identity.can_lose_link:
        run.lose_link(resends=True)
        run.give_it_a_moment("run it again", lambda: tool.runs > 1)
    run.witness.let_it_succeed(tool)
    if how == "at-the-same-call":
        run.expect("a request after the call", provider.next_round(turn, allow=False), True)
        second = ask_for(provider, turn, tool)
        run.expect("that the new request has a new id", second.id != asked.id, True)
        run.permit(asked, allow=True)
    _wind_down(provider, turn, tool)
    if how in ("after-the-turn", "after-a-lost-response"):
        run.permit(asked, allow=True, again=first if how == "after-a-lost-response" else None)
        _wind_down(provider, turn, tool)


def _wind_down(provider: Provider, turn: Turn, tool: Tool) -> None:
    """A second run would stay, so the wait for rest ends at one too."""
    provider.give_it_a_moment("run it again", lambda: tool.runs > 1)
    provider.let_go(turn)
    provider.answer_until("rest", lambda state: tool.runs > 1 or not state.live, allow=False)


@scenario(
    "consent/same-call-again",
    ("next-round", "next-turn", Variant("after-a-restart", needs=("resume",))),
    proves=("ASK-03",),
    one_store=True,
)
def same_call_again(run: Run, provider: Provider, when: str) -> None:
    """A call is allowed once, and runs. The model makes it again, and that one is denied."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    allow_once(provider, turn, tool)
    if when != "next-round":
        provider.play_out(turn)
        if when == "after-a-restart":
            run.restart()
        turn = provider.begin()

    turn.call(tool)
    provider.play_out(turn, allow=False)


@scenario("consent/answers-in-any-order", tuple(ORDERS), proves=("ASK-04",), one_store=True)
def answers_in_any_order(run: Run, provider: Provider, order: str) -> None:
    """Three calls get different answers, in that order as far as their requests are open."""
    run.witness.ask_together()
    run.start()
    turn, tools = provider.begin(), [run.witness.tool() for _ in range(3)]
    turn.call(*tools)
    provider.let_go(turn)
    first = run.question(*tools)
    if first is None or not any(tool.name in first.call for tool in tools):
        run.does_not_apply("No request shows which call it is for, which is STOP-06.")
    run.give_it_a_moment("ask for the others")

    todo = [(tools[place], allow) for place, allow in ORDERS[order]]

    def open_now(requests: tuple[Permission, ...]) -> list[tuple[Tool, bool, Permission]]:
        return [(t, allow, each) for t, allow in todo for each in requests if t.name in each.call]

    while (state := run.until("a request", lambda s: open_now(s.permissions) or not s.live)).live:
        tool, allow, asked = open_now(state.permissions)[0]
        todo.remove((tool, allow))
        run.permit(asked, allow=allow)
        run.give_it_a_moment("take it for another call", moments=0.2)
    if not any(tool.runs for tool in tools):  # a denial may have stopped the whole batch
        for asked in state.permissions:  # one that is left open may hold up the next
            run.permit(asked, allow=False)
        show_that_a_call_can_run(provider)


@scenario(
    "consent/late-allow",
    ("after-a-denial", "after-a-denied-turn", "after-a-stop", "after-a-message", LATE_ALWAYS),
    proves=("ASK-04",),
    one_store=True,
)
def late_allow(run: Run, provider: Provider, when: str) -> None:
    """A request is denied or withdrawn, and then allowed after all."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    asked = ask_for(provider, turn, tool)
    provider.pass_over_requests()
    if when == "after-a-stop":
        run.interrupt(turn)
        run.outcome(turn)
    elif when.endswith("after-a-message"):
        _displace(provider, turn)
    elif run.permit(asked, allow=False).status == "pending":
        provider.next_round(turn, allow=False)  # or over two connections the allow may come first
    if when == "after-a-denied-turn":
        provider.play_out(turn, allow=False)

    always = when.startswith("always")
    _need_it_delivered(run, run.settled(run.permit(asked, allow=True, always=always)))
    run.give_it_a_moment("act on it", lambda: tool.runs)
    come_to_rest(provider, Held(turn))
    provider.next_message()
    if always:
        (turn := provider.begin()).call(tool)
        provider.play_out(turn, allow=False)
    show_that_a_call_can_run(provider)


def _displace(provider: Provider, turn: Turn) -> None:
    run, text = provider.run, provider.run.witness.message()
    run.witness.answer_at_once(text)
    run.send(text)
    run.let_it_arrive()
    run.give_it_a_moment("withdraw the request", lambda: run.witness.has_heard(text))
    if run.read().live == turn.id:
        run.does_not_apply("A message does not withdraw the target's requests.")
    run.wait_briefly_for(
        "a request after the message",
        lambda: run.witness.has_heard(text) or provider.requests_after(turn),
    )


def _need_it_delivered(run: Run, answer: Operation) -> None:
    if answer.reason and answer.reason.problem == "unsupported":
        run.does_not_apply(answer.reason.detail or "The adapter cannot deliver that answer.")


@scenario(
    "consent/open-at-a-kill",
    ("kill", "lost-client"),
    ("first", "after-an-allow"),
    proves=("ASK-06",),
    one_store=True,
)
def open_at_a_kill(run: Run, provider: Provider, how: str, when: str) -> None:
    """The runtime goes down while it asks. Whatever it asks afterwards is denied."""
    run.start()
    turn, pair = provider.begin(), PAIRS[f"{how}-asking"]
    if when == "after-an-allow":
        MOMENTS["next-request"].reach(provider, turn)
    held = pair.moment.reach(provider, turn)

    pair.disturbance.strike(provider, held)
    recover(provider, pair, held)
    provider.next_message()
    if when == "first":
        show_that_a_call_can_run(provider)
