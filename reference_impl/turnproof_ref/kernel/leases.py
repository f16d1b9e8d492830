"""Hard leases: one live holder for a Todo, until it lets go or the lease expires."""

from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_work
from turnproof_ref.kernel.facts import Decided, Facts, Result, check_agent, known_todo, live_lease
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.records import Lease, Removal


class Holder(Struct, frozen=True):
    agent: str
    todo: str
    token: str


def acquire(facts: Facts, holder: Holder, seconds: int) -> Decided[Lease]:
    """For the present holder it renews the lease."""
    check_agent(facts, holder.agent)
    if not facts.goal.hard_leases:
        raise Refused(Problem.SOFT_CLAIMS)
    refuse_on(bar_to_work(facts, holder.agent, known_todo(facts, holder.todo)))
    held = held_by(facts, holder)
    expires = facts.now + timedelta(seconds=seconds)
    if held is not None:
        lease = replace(held, expires=expires)
        return Decided(lease, (lease,))
    goal = replace(facts.goal, epoch=facts.goal.epoch + 1)
    lease = Lease(
        todo=holder.todo, agent=holder.agent, token=holder.token, expires=expires, epoch=goal.epoch
    )
    return Decided(lease, (lease, goal))


def fenced(
    facts: Facts, todo_id: str, epoch: int | None, decided: Decided[Result]
) -> Decided[Result]:
    """A caller that names an epoch commits only under that lease. A replay writes nothing."""
    lease = live_lease(facts, todo_id)
    if decided.writes and epoch is not None and (lease is None or lease.epoch != epoch):
        raise Refused(Problem.LEASE_LOST)
    return decided


def release(facts: Facts, holder: Holder) -> Decided[Lease]:
    lease = held_by(facts, holder)
    if lease is None:
        raise Refused(Problem.LEASE_REQUIRED)
    return Decided(lease, (Removal(lease),))


def held_by(facts: Facts, holder: Holder) -> Lease | None:
    """The live lease, if there is one. It must be this holder's."""
    lease = live_lease(facts, holder.todo)
    if lease is not None and (lease.agent, lease.token) != (holder.agent, holder.token):
        raise Refused(Problem.LEASE_HELD)
    return lease
