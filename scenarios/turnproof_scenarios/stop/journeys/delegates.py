"""A stop reaches what the Turn has handed on: MCP calls and subagents."""

from typing import Any

from turnproof.journey import Provider, Run, Turn, Variant, rule, scenario
from turnproof_scenarios.crossing.moments import MOMENTS
from turnproof_scenarios.stop.journeys.moments import let_it_all_go_on

TRANSPORTS = ("stdio", Variant("http", needs=("mcp-http",), does_not_need=("mcp",)))
_TURNS_TO_CONNECT = 10


@scenario("stop/mcp-call", TRANSPORTS, one_store=True)
def mcp_call(run: Run, provider: Provider, transport: Any) -> None:
    """The MCP server holds the calls of a Turn, which is stopped. The next Turn calls it too."""
    provider.add_mcp_server(transport)
    run.start()
    turn = _with_the_server(provider) or run.give_up("The model is offered no tool of the server.")
    jobs = [run.witness.job("polite"), run.witness.job("polite")]
    turn.call_mcp(*jobs)
    provider.allow_until_started(jobs[0])
    provider.allow_for_a_moment(lambda: jobs[1].runs)

    run.interrupt(turn)
    run.outcome(turn)
    with rule("STOP-12", goes_on=True):
        run.witness.wait_for(
            "each call in flight to be cancelled",
            lambda: all(job.has_ended for job in jobs if job.runs),
            due=True,
        )

    next_turn, job = _with_the_server(provider), run.witness.job()
    job.prints = (b"the job is done",)
    with rule("STOP-12", timed=True):
        assert next_turn is not None, "the next Turn is offered the server's tool"
        next_turn.call_mcp(job)
        provider.play_out(next_turn)
        result = provider.requests_of(next_turn)[-1].result_of(job.name)
        assert (result.text if result else "").count("the job is done") > 0, "and gets its result"


def _with_the_server(provider: Provider) -> Turn | None:
    """A runtime may connect in the background."""
    for _ in range(_TURNS_TO_CONNECT):
        if (turn := provider.begin()).mcp_tool:
            return turn
        provider.play_out(turn)
        provider.give_it_a_moment("connect to the server")
    return None


@scenario("stop/subagent", ("mid-text", "mid-tool", "next-request"), one_store=True)
def subagent(run: Run, provider: Provider, when: str) -> None:
    """A subagent is at that moment when its parent's Turn is stopped."""
    run.start()
    turn = provider.begin()
    held = MOMENTS[when].reach(provider, provider.delegate(turn))
    tool, runs = held.running, run.witness.all_runs()

    def has_ended() -> bool:
        return bool(tool.has_ended if tool else held.turn.exchange.closed)

    run.interrupt(turn)
    run.outcome(turn)
    with rule("STOP-13"):
        if (state := run.read()).live or state.status == "running":
            run.accepted()  # it is shown as still live
            return
        if run.identity.speaks == "terminal":
            run.wait_briefly_for("it to end", has_ended)
            if not has_ended():
                run.does_not_apply("The subagent went on, and the screen may show it as live.")
        if tool:
            run.wait_briefly_for("its tool to end", has_ended)
            assert run.witness.survivors(tool) == [], "the subagent's tool is gone"
        else:
            held.turn.wait_until_disconnected()
        requests = len(provider.requests_of(held.turn))
        let_it_all_go_on(provider, held)
        assert len(provider.requests_of(held.turn)) == requests, "it asks the model no more"
        assert run.witness.all_runs() == runs, "it starts no tool"
