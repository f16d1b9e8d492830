"""A stop that lands where one thing ends and the next begins."""

from turnproof.journey import Provider, Run, Tool, rule, scenario
from turnproof_scenarios.crossing.disturbances import DISTURBANCES, answer_everything
from turnproof_scenarios.crossing.moments import EVERY_MOMENT, Details, Held, need_a_posix_shell

_STEP_LIMIT = 4


def _stop(provider: Provider, held: Held) -> None:
    DISTURBANCES["interrupt"].strike(provider, held)


@scenario("stop/chain-of-commands", of="provider", one_store=True, since=4)
def chain_of_commands(run: Run, provider: Provider) -> None:
    """A line has two commands, and the stop comes during the first."""
    need_a_posix_shell(provider)
    run.start()
    control = [run.witness.tool(), run.witness.tool()]
    (turn := provider.begin()).call_line("; ".join(tool.command for tool in control))
    provider.play_out(turn)
    if not all(tool.runs for tool in control):
        run.does_not_apply("The target does not run both commands of a line that nobody stops.")
    turn, first, second = provider.begin(), run.witness.tool("polite"), run.witness.tool()
    turn.call_line(f"{first.command}; {second.command}")
    provider.allow_until_started(first)
    run.give_it_a_moment("take the tool for a long one")

    run.interrupt(turn)
    run.outcome(turn)
    run.give_it_a_moment("start the second", lambda: second.runs)
    with rule("STOP-11"):
        assert run.witness.runs_of(second) == 0, "the rest of the line does not run"


@scenario("stop/end-of-the-stream", of="provider", proves=("STOP-04",), one_store=True, since=4)
def end_of_the_stream(run: Run, provider: Provider) -> None:
    """The model has said why its answer ends, and the stream's last event is still to come."""
    run.start()
    (turn := provider.begin()).speak()
    if not (turn.request.streams and turn.exchange.begin_to_end()):
        run.does_not_apply("The target's provider ends an answer in one event.")
    run.give_it_a_moment("end the Turn", lambda: turn.is_dropped)
    if turn.is_dropped or run.read().live is None:
        run.does_not_apply("The target does not wait for the stream's last event.")
    _stop(provider, Held(turn))


@scenario(
    "stop/last-step",
    needs=("step-limit",),
    of="provider",
    proves=("STOP-04",),
    one_store=True,
    since=4,
)
def last_step(run: Run, provider: Provider) -> None:
    """One Turn shows where the limit on steps is. The next is stopped in the tool of that step."""
    provider.set_limits(steps=_STEP_LIMIT)
    run.start()
    turn, tools = provider.begin(), list[Tool]()
    while len(tools) <= _STEP_LIMIT and (not tools or provider.next_round(turn)):
        tools.append(run.witness.tool())
        turn.call(tools[-1])
    goes_on = provider.next_round(turn)
    provider.play_out(turn)
    if goes_on or not (steps := sum(bool(tool.runs) for tool in tools)):
        run.does_not_apply("The target's limit did not end the first Turn, so no step is the last.")

    turn = provider.begin()
    for _ in range(steps - 1):
        turn.call(run.witness.tool())
        run.expect("a request after the call", provider.next_round(turn), True)
    held = EVERY_MOMENT["mid-tool"].reach(provider, turn)
    tool = held.running or run.give_up("No tool is running.")
    run.expect("the last step's tool at the stop", run.witness.survivors(tool), tool.roles)
    _stop(provider, held)


@scenario(
    "stop/tool-on-its-way", needs=("client-tools",), proves=("STOP-01",), one_store=True, since=4
)
def tool_on_its_way(run: Run, provider: Provider) -> None:
    """The stop comes while the client is still starting the tool that it was told to run."""
    if run.identity.client_tool:
        run.does_not_apply("The target's client runs its tools unasked, and ends them itself.")
    provider.run_tools_in_the_client()
    run.start()
    held = EVERY_MOMENT["just-allowed"].reach(provider, provider.begin())
    tool = held.running or run.give_up("No tool was allowed.")
    run.wait_briefly_for("the call to be handed over", lambda: tool.runs or run.was_handed(tool))
    if not run.was_handed(tool):
        run.does_not_apply("The target does not have its client run that command.")
    run.interrupt(held.turn, lets_it_notice=False)
    run.expect("the runs at the stop", run.witness.runs_of(tool), 0)
    run.outcome(held.turn)
    run.give_it_a_moment("end the tool", moments=2.5)
    _stop(provider, EVERY_MOMENT["mid-tool"].reach(provider, provider.begin()))


@scenario("stop/next-turns-tool", proves=("STOP-05",), one_store=True, since=4)
def next_turns_tool(run: Run, provider: Provider) -> None:
    """A stubborn tool is stopped. The next Turn's tool is at work when a late kill would come."""
    run.start()
    mid_tool = EVERY_MOMENT["mid-tool"]
    _stop(provider, mid_tool.reach(provider, provider.begin(), Details(shape="stubborn")))
    held = mid_tool.reach(provider, provider.begin())
    provider.hold_for(3 * run.moment_s)
    answer_everything(provider, held)
