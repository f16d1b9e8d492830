"""What the controller and its pytest child tell each other."""

import msgspec

from turnproof.hosts.launch import Launch
from turnproof.runner.case import Finished
from turnproof.runner.fleet import Fleet
from turnproof.runner.plan import Case

ORDERS_KEY = "turnproof_orders"
ON_REQUEST = "--on-request"
"""The child runs a case whenever a later line names it, in place of running them all. A line
with a Launch replaces the adapter, and is answered with an empty event. A line with a boolean has
it watch its cases to the end, and says whether the targets are to keep running after that. A
line with a list tells it what other workers have found out, and gets no answer."""

Cause = tuple[str, str | None]
"""A broken rule, and the check that found it."""
Causes = list[tuple[Cause, bool]]
"""Each with whether it shows on a fresh start."""


class Orders(msgspec.Struct):
    """The first line of the child's stdin."""

    launch: Launch
    scratch: str
    cases: list[Case]
    catalogues: list[str]
    fleet: Fleet | None = None


class Update(msgspec.Struct):
    """One line of the child's stdout."""

    finished: list[Finished] = []
    """A case's own result is last. Before it are those of earlier cases that have changed."""
    watched: list[str] = []
    causes: Causes = []
    lost_case: str | None = None
    lost_worker: bool = False
