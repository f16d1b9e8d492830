"""A stop at every moment of a Turn, and a client that goes."""

import re
import sys
import time

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof_scenarios.crossing.moments import BACK_OFF_S, MOMENTS, Details, Held
from turnproof_scenarios.stop.rules import ACP_CANCEL

EACH = [Variant(name, needs=moment.needs, of=moment.of) for name, moment in MOMENTS.items()]
# The short wait shows a retry that comes after all, and the long one a stop that sits it out.
EACH.append(Variant("long-back-off", of="provider"))
LEFT_AT: tuple[Variant | str, ...] = (
    "mid-text",
    "asking",
    "mid-tool",
    "next-request",
    *(Variant(when, since=4) for when in ("stubborn-mid-tool", "queued-mid-text")),
    Variant("terminated-mid-tool", since=4),
    Variant("elsewhere-mid-tool", needs=("conversations",), since=4),
)


@scenario("stop/at-every-moment", EACH, one_store=True)
def at_every_moment(run: Run, provider: Provider, when: str) -> None:
    """A Turn is stopped at that moment. Whatever it was waiting for then comes after all."""
    run.start()
    details = Details(back_off_s=45) if when == "long-back-off" else None
    held = MOMENTS[when.removeprefix("long-")].reach(provider, provider.begin(), details)
    turn, runs, retry_is_due = held.turn, run.witness.all_runs(), time.monotonic() + BACK_OFF_S

    open_before = run.read().permissions
    run.interrupt(turn)
    run.let_it_arrive()
    requests = len(provider.requests_after(turn))
    asked_at_once = set(provider.pass_over_requests().permissions).difference(open_before)
    with rule("STOP-11"):
        if any(each.assumed for each in run.read().turns):
            run.skip("Only our own client says that the Turn has ended.")
        else:
            provider.answer_until(
                "the Turn to end", lambda s: s.live != turn.id, allow=False, due=True
            )

    for asked in run.read().permissions:
        if asked in asked_at_once:  # or a target would pass by asking more quickly
            run.permit(asked, allow=True)
    let_it_all_go_on(provider, held)
    while when == "back-off" and time.monotonic() < retry_is_due:
        run.give_it_a_moment("retry")
    with rule("STOP-11", protocols=ACP_CANCEL):
        later = len(provider.requests_after(turn)) - requests
        assert later == 0, "none of its model requests starts after the stop"
        assert run.witness.all_runs() == runs, "none of its tools starts after the stop"


def let_it_all_go_on(provider: Provider, held: Held) -> None:
    """The answer ends, the tool ends, and whatever is newly asked for is allowed."""
    held.turn.finish()
    if held.running:
        provider.run.witness.let_it_succeed(held.running)
    provider.allow_for_a_moment()


@scenario("stop/stopped-tool", ("mid-tool", "mid-batch"), proves=("STOP-15",), one_store=True)
def stopped_tool(run: Run, provider: Provider, when: str) -> None:
    """A Turn is stopped in a tool. In the next the model calls nothing, and all is allowed."""
    run.start()
    held = MOMENTS[when].reach(provider, provider.begin())
    tool = held.running or run.give_up("No tool is running.")
    run.interrupt(held.turn)
    run.outcome(held.turn)
    run.witness.let_it_succeed(tool)
    provider.let_go(held.turn)
    runs = run.witness.runs_of(tool)

    came, _ = provider.next_message(allow=True, until=lambda: tool.runs > runs)
    if tool.runs == runs and not came.startswith("answered"):
        run.does_not_apply(f"The next message could start nothing, since it was {came}.")


@scenario("stop/lost-client", LEFT_AT, one_store=True)
def lost_client(run: Run, provider: Provider, when: str) -> None:
    """The client goes without a word, and nobody ends anything for the runtime."""
    terminates = when.startswith("terminated")
    if terminates and (run.identity.speaks != "acp" or sys.platform == "win32"):
        run.does_not_apply("Only an ACP agent is ended by its client, with a signal of POSIX.")
    if when.startswith("elsewhere") and run.identity.speaks != "acp":
        run.does_not_apply("Only an ACP agent has one client for all its conversations.")
    run.start()
    details = Details(shape="stubborn" if when.startswith("stubborn") else "polite")
    moment = MOMENTS[re.sub("^(stubborn|queued|terminated|elsewhere)-", "", when)]
    held = moment.reach(provider, provider.begin(), details)
    if when.startswith("queued"):
        if run.identity.speaks != "acp":
            run.does_not_apply("Only an ACP agent is known to have no later client for its queue.")
        run.send(run.witness.message())
        run.let_it_arrive()
    if when.startswith("elsewhere"):  # the person was last in another conversation
        run.open_another()
        provider.next_message()
    tool, runs = held.running, run.witness.all_runs()

    if tool and run.identity.speaks == "terminal":  # nobody closes a window so quickly
        run.give_it_a_moment("take the tool for a long one")
    run.leave(terminates=terminates)
    with rule("STOP-14", timed=True):
        if run.read().live is not None:
            run.interrupt()
            run.until("the next client's stop to end the Turn", lambda state: not state.live)
        run.wait_briefly_for(
            "its work to end",
            lambda: not provider.waiting_requests() and (tool is None or tool.has_ended),
        )
        assert (run.witness.survivors(tool) if tool else []) == [], "no tool works on unseen"
        run.give_it_a_moment("go on", provider.waiting_requests)
        run.wait_briefly_for("a last request to end", lambda: not provider.waiting_requests())
        assert provider.waiting_requests() == 0, "no model request stays open"
        assert run.witness.all_runs() == runs, "no tool starts"


@scenario("stop/long-after", one_store=True, since=4, proves=("STOP-11",))
def long_after(run: Run, provider: Provider) -> None:
    """Turns are stopped at several moments, and the target is left alone for a while."""
    run.start()
    for when in ("before-first-byte", "mid-text", "mid-tool", "next-request"):
        held = MOMENTS[when].reach(provider, provider.begin())
        run.interrupt(held.turn)
        run.outcome(held.turn)
    run.watch_for_late_work()
