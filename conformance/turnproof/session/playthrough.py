"""A journey, a walk or a trial, played in a folder of its own, and how it ends."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from turnproof.base.errors import BadInput, Inconclusive
from turnproof.base.redaction import with_texts
from turnproof.catalogue.scenario import AGENT, PEER, Variant
from turnproof.hosts.start import Start
from turnproof.session.adapter import Adapter
from turnproof.session.driver import Driver
from turnproof.session.recorder import REPORT_IT, CallRefused, Recorder, RuleBroken, current
from turnproof.session.session import Session
from turnproof.session.storage import CaseStorage
from turnproof.timeline import Timeline
from turnproof.wire.messages import Identity, Open

_Value = TypeVar("_Value")
_HARNESS = Path(__file__).parent.parent
Ending = RuleBroken | Inconclusive | None


class Playthrough:
    def __init__(
        self, adapter: Adapter, recorder: Recorder, scratch: Path, store: str, variant: Variant
    ) -> None:
        self.recorder = recorder
        self.ending: Ending = None
        self.said: str | None = None
        """If it went badly, the target's own account of that."""
        self._adapter = adapter
        self.identity: Identity | None = None
        self._session: Session | None = None
        self._whole_timeline: Timeline | None = None
        self._storage = CaseStorage(scratch, same_path=adapter.launch.keeps_its_path)
        self._start = adapter.start or Start(scratch, adapter.launch.call_limit_s)
        self._case, self.start_id = self._start.recording.begin_case(), self._start.id
        self._start.at_its_end.callback(self._storage.clear)
        recorder.clock = lambda: self._start.recording.now
        self._opening = Open(
            folder="",
            store=store,
            agents=(AGENT, PEER) if variant.peer else (AGENT,),
            claims="hard" if variant.hard_leases else "soft",
            quota=variant.quota,
        )

    def play(self, part: Callable[..., object], kinds: Sequence[type[Driver]]) -> None:
        """Calls it with those drivers, unless an earlier part has ended badly."""
        if self.ending is None:
            self.ending = self._ending_of(lambda: part(*self._drivers(kinds)))

    def finish(self) -> Ending:
        if self._session is not None:
            if self.ending or self.recorder.breaks:
                self.said = self._own_words(self._session)
            closing = self._ending_of(self._session.finish)
            self.ending = self.ending or closing
            self._session = None
        if self._adapter.start is None:
            self._whole_timeline = self.timeline()
            clearing = self._ending_of(self._start.close)
            self.ending = self.ending or clearing
        return self.ending

    def timeline(self) -> Timeline:
        """Returns the timeline so far, which grows for as long as the target is kept running."""
        return self._whole_timeline or self._start.recording.timeline_of(self._case)

    def in_plain_words(self, value: _Value) -> _Value:
        """Spells out each call of the target's own tools, in any text that it has."""
        own_calls = self._start.recording.own_calls
        plain: _Value = with_texts(value, own_calls.in_plain_words) if own_calls else value
        return plain

    def _own_words(self, session: Session) -> str | None:
        first = next(iter(self.recorder.breaks), self.ending)
        step = first.failure.step if isinstance(first, RuleBroken) else len(self.recorder.steps)
        with suppress(Inconclusive):
            return self.recorder.said.get(step) or session.last_words()
        return None

    def _drivers(self, kinds: Sequence[type[Driver]]) -> list[Driver]:
        if self._session is None:
            parts = self._adapter, self.recorder, self._opening, self._storage, self._start
            self._session = Session(*parts)
            self.identity = self._session.identity
            first, *_ = map(self._session.driver, kinds)  # each may add to the opening
            first.open()
        return [self._session.driver(kind) for kind in kinds]

    def _ending_of(self, part: Callable[[], object]) -> Ending:
        token = current.set(self.recorder)
        try:
            part()
        except (RuleBroken, Inconclusive) as ending:
            return ending
        except BadInput as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [_place_of(f) for f in frames if not Path(f.filename).is_relative_to(_HARNESS)]
            place = f" It is in {theirs[-1]}." if theirs else ""
            return Inconclusive(error.cause + place, error.next_step)
        except CallRefused as refused:
            return refused.outside_any_rule()
        except AssertionError as error:
            check, expected, got = self.recorder.explain(error)
            return Inconclusive(
                f"The case could not be prepared. It needs: {check}. It expected {expected}, and "
                f"got {got}.",
                "See the case's steps, and the capabilities that the adapter declares.",
            )
        except Exception as error:
            place = _place_of(traceback.extract_tb(error.__traceback__)[-1])
            return Inconclusive(f"The journey stopped at {place}: {error!r}.", REPORT_IT)
        finally:
            current.reset(token)
        return None


def _place_of(frame: traceback.FrameSummary) -> str:
    return f"{Path(frame.filename).name}, line {frame.lineno}"
