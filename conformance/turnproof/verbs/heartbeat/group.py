"""Its entry point, with its trials for `doctor`."""

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.scenario import Variant
from turnproof.session.verb_group import Trial, VerbGroup
from turnproof.verbs.heartbeat.driver import Goal


def _change(goal: Goal) -> None:
    goal.change(goal.add_monitor(due=False), "due")


def _read(goal: Goal) -> None:
    goal.read()


def _poll_and_restart(goal: Goal) -> None:
    goal.bind("t1", monitor := goal.add_monitor(due=True))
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


_IN_A_TURN = ("guard", "poll", "writeback", "spend", "restore")
GROUP = VerbGroup(
    verbs={"monitor": ("add_todo", "change_todo", *_IN_A_TURN, "acquire", "release", "read")},
    trials=[
        *(
            Trial(play, ("monitor",))
            for play in (_change, _read, _poll_and_restart, _settle, _restore)
        ),
        Trial(_lease, ("monitor",), Variant(hard_leases=True)),
    ],
    stand_in={},
    default_driver=Goal,
)
