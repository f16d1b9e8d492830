"""One run as the client hears it: its events in order, and how it ends."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from turnproof.clients.ag_ui.order import BadOrder, checked
from turnproof.clients.ag_ui.post import BadStream, CutOff, RunPost
from turnproof.clients.ag_ui.shapes import well_formed
from turnproof.clients.ag_ui.spellings import expanded, modernised
from turnproof.clients.posting import Json, NoRun
from turnproof_reports.text import shorten

_MOST_DETAIL = 1000


class Ending(NamedTuple):
    kind: str
    """An outcome of AG-UI's, or `error`, `refused`, `rejected` or `truncated`."""
    detail: str | None = None
    interrupts: list[Json] | None = None


class RunStream:
    def __init__(
        self,
        post: RunPost,
        run_id: str,
        *,
        checks_order: bool = True,
        log: Callable[[str], object] = str,
    ) -> None:
        self._log = log
        self.post, self.id, self._checks_order = post, run_id, checks_order
        self.heard_from, self.over = threading.Event(), threading.Event()
        self.has_started, self.events = False, 0
        self._kinds: list[str] = []

    def follow(self, on_event: Callable[[Json], None], on_end: Callable[[Ending], None]) -> None:
        def read() -> None:
            try:
                ending = self._read(on_event)
                self._log(f"{' '.join(self._kinds)} -> {ending.kind} {ending.detail or ''}")
                on_end(ending)
            finally:
                self.heard_from.set()
                self.over.set()

        threading.Thread(target=read, daemon=True).start()

    def _read(self, on_event: Callable[[Json], None]) -> Ending:
        truncated = ending = Ending("truncated", "The stream ended with no closing event.")
        try:
            events = expanded(well_formed(modernised(self.post.events())))
            for event in checked(events) if self._checks_order else events:
                self.has_started |= event["type"] != "RUN_ERROR"
                ending = truncated if event["type"] == "RUN_STARTED" else ending
                ending = _ending_in(event) or ending
                on_event(event)
                self.events += 1
                if event["type"] not in ("RAW", *self._kinds[-1:]):
                    self._kinds.append(event["type"])
                self.heard_from.set()
        except NoRun as refusal:
            return Ending("refused", str(refusal))
        except CutOff as cut:
            return Ending("truncated", str(cut))
        except BadStream as fault:
            why = f"The official client would reject the stream: {fault}."
            hint = " If yours takes it, set checks-order = false."
            return Ending("rejected", why + hint if isinstance(fault, BadOrder) else why)
        except RecursionError:
            return Ending("rejected", "An event is nested too deeply for turnproof to read.")
        finally:
            self.post.hang_up()
        return ending


def _ending_in(event: Json) -> Ending | None:
    if event["type"] == "RUN_ERROR":
        return Ending("error", shorten(event["message"], _MOST_DETAIL))
    if event["type"] != "RUN_FINISHED":
        return None
    outcome = event.get("outcome", {"type": "success"})
    return Ending(outcome["type"], interrupts=outcome.get("interrupts"))
