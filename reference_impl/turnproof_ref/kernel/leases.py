"""Hard leases: one live holder for a Todo, until it lets go or the lease expires."""

from datetime import timedelta

from msgspec import Struct

from turnproof_ref.kernel.admission import bar_to_work
from turnproof_ref.kernel.facts import Decided, Facts, check_agent, known_todo, live_lease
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
    held_by(facts, holder)
    expires = facts.now + timedelta(seconds=seconds)
    lease = Lease(todo=holder.todo, agent=holder.agent, token=holder.token, expires=expires)
    return Decided(lease, (lease,))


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
