"""One plain story for each profile, which uses every verb that the profile has."""

from collections.abc import Callable
from typing import Any, NamedTuple

from turnproof import protocol
from turnproof.errors import Inconclusive
from turnproof.journey import AGENT, Durable, Goal, Intent, Run, Screen, Variant
from turnproof.journey.session import Session


class Trial(NamedTuple):
    profiles: tuple[str, ...]
    session: type[Session]
    play: Callable[[Any], None]
    needs: str | None = None
    variant: Variant = Variant()


def _poll_and_restart(goal: Goal) -> None:
    goal.change(monitor := goal.add_monitor(due=False), "due")
    goal.bind("t1", monitor)
    goal.poll("t1", monitor, "r1")
    goal.restart()
    if not goal.records("poll"):
        raise Inconclusive(
            "After a poll and a restart, the readback has no poll record.",
            "Keep the state in the case's folder, and return its records from `read`.",
        )


def _settle(goal: Goal) -> None:
    goal.bind("t1", task := goal.add_task())
    goal.writeback("t1", task)
    goal.spend("t1", task)


def _restore(goal: Goal) -> None:
    goal.bind("t1", monitor := goal.add_monitor(due=True))
    goal.change(monitor, "block")
    if offer := goal.guard("t1").restore:
        goal.restore(offer, "It was checked")


def _lease(goal: Goal) -> None:
    goal.acquire(monitor := goal.add_monitor(due=True))
    goal.release(monitor)


def _send_and_stop(run: Run) -> None:
    run.start()
    run.whole_turn()
    run.run_tool(turn := run.begin(), run.witness.tool("polite"))
    run.interrupt(turn)
    run.outcome(turn)


def _watch_and_end(run: Run) -> None:
    run.start()
    run.watch()
    run.settled(run.steer("end"))
    run.told("the end", lambda seen: seen.status == "completed")


def _send_by_keys(screen: Screen) -> None:
    screen.start_and_show()
    screen.resize(100, 30)
    screen.paste("Please ")
    screen.begin_by_keys()


def _approve_and_correct(intent: Intent) -> None:
    intent.work("discovery", intent.approved("Write the report"))
    intent.correct("Also add a chart.")
    intent.gate()


def _trap(site: Durable) -> None:
    site.sets_a_trap()


def _dispatch(site: Durable) -> None:
    site.ask(protocol.Dispatch(agent=AGENT))


TRIALS = (
    Trial(("monitor",), Goal, _poll_and_restart),
    Trial(("monitor",), Goal, _settle),
    Trial(("monitor",), Goal, _restore),
    Trial(("monitor",), Goal, _lease, "hard-lease", Variant(hard_leases=True)),
    Trial(("stop", "interactive"), Run, _send_and_stop),
    Trial(("interactive",), Run, _watch_and_end),
    Trial(("workbench",), Screen, _send_by_keys),
    Trial(("intent",), Intent, _approve_and_correct),
    Trial(("durability",), Durable, _trap, "crash-points"),
    Trial(("durability",), Durable, _dispatch, "scheduler"),
)
