"""The three drivers of the `composition` profile under one name."""

from typing import Any

from turnproof.session.session import Session
from turnproof.verbs.heartbeat.driver import Goal
from turnproof.verbs.intent.driver import Intent
from turnproof.verbs.runs.holder import WithRun


class Whole(WithRun):
    """Holds a `goal` and an `intent`. It is the same as asking for those drivers and a `Run`."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.goal, self.intent = session.driver(Goal), session.driver(Intent)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.run, name)
