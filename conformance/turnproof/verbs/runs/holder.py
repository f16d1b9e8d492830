"""The base of a driver that needs the session's Run."""

from turnproof.session.driver import Driver
from turnproof.session.session import Session
from turnproof.verbs.runs.driver import Run
from turnproof.verbs.runs.messages import RunState


class WithRun(Driver):
    """It holds the session's Run, and opens and reads back as that Run does."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = session.driver(Run)
        """The session's `Run`."""
        self.witness = self.run.witness

    def open(self, *, agent_support: bool = True) -> None:
        self.run.open(agent_support=agent_support)

    def readback(self) -> RunState:
        return self.run.read()

    def comparable(self, readback: RunState) -> object:
        return self.run.comparable(readback)
