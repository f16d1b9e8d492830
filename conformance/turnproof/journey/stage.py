"""A new Goal in a folder of its own, and how whatever is played on it ends."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from turnproof.connection import Adapter
from turnproof.errors import Inconclusive
from turnproof.journey.goal import AGENT, PEER
from turnproof.journey.places import Places
from turnproof.journey.recorder import REPORT_IT, CallRefused, Recorder, RuleBroken, current
from turnproof.journey.scenario import Variant
from turnproof.journey.session import Session
from turnproof.protocol import Open

Ending = RuleBroken | Inconclusive | None


class Stage:
    def __init__(
        self,
        kind: type[Session],
        adapter: Adapter,
        recorder: Recorder,
        scratch: Path,
        store: str,
        variant: Variant,
    ) -> None:
        self.recorder = recorder
        self.ending: Ending = None
        self._adapter = adapter
        self._kind = kind
        self._session: Session | None = None
        self._places = Places(scratch, same_path=adapter.launch.keeps_its_path)
        self._opening = Open(
            folder="",
            store=store,
            agents=(AGENT, PEER) if variant.peer else (AGENT,),
            claims="hard" if variant.hard_leases else "soft",
            quota=variant.quota,
        )

    def play(self, part: Callable[[Any], object]) -> None:
        """Does nothing once an earlier part has ended badly."""
        if self.ending is None:
            self.ending = self._ending_of(lambda: part(self._opened()))

    def finish(self) -> Ending:
        if self._session is not None:
            closing = self._ending_of(self._session.finish)
            self.ending = self.ending or closing
        clearing = self._ending_of(self._places.clear)
        self.ending = self.ending or clearing
        return self.ending

    def _opened(self) -> Session:
        if self._session is None:
            opening = self._places.new(self._opening, self._adapter.connection().identity)
            self._session = self._kind(self._adapter, self.recorder, opening, self._places)
            self._session.open()
        return self._session

    def _ending_of(self, part: Callable[[], object]) -> Ending:
        token = current.set(self.recorder)
        try:
            part()
        except (RuleBroken, Inconclusive) as ending:
            return ending
        except CallRefused as refused:
            return refused.outside_any_rule()
        except AssertionError as error:
            check, expected, got = self.recorder.explain(error)
            return Inconclusive(
                f"The case could not be prepared: `{check}` expected {expected} and got {got}.",
                "Check the capabilities that the adapter declares.",
            )
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(where.filename).name}, line {where.lineno}"
            return Inconclusive(f"The journey stopped at {place}: {error!r}.", REPORT_IT)
        finally:
            current.reset(token)
        return None
