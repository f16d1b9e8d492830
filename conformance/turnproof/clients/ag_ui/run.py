"""One run as the client hears it: its events in order, and how it ends."""

from collections.abc import Callable

from turnproof.clients.ag_ui.order import checked
from turnproof.clients.ag_ui.post import RunPost
from turnproof.clients.ag_ui.shapes import well_formed
from turnproof.clients.ag_ui.spellings import expanded, modernised
from turnproof.clients.browser.stream import Ending, Stream
from turnproof.clients.posting import Json
from turnproof_reports.text import shorten

_MOST_DETAIL = 1000


class RunStream(Stream):
    post: RunPost

    def __init__(
        self,
        post: RunPost,
        run_id: str,
        *,
        checks_order: bool = True,
        log: Callable[[str], object] = str,
    ) -> None:
        super().__init__(post, log)
        self.id, self._checks_order, self.has_started = run_id, checks_order, False

    def _read(self, on_event: Callable[[Json], None]) -> Ending:
        truncated = ending = Ending("truncated", "The stream ended with no closing event.")
        events = expanded(well_formed(modernised(self.post.events())))
        for event in checked(events) if self._checks_order else events:
            self.has_started |= event["type"] != "RUN_ERROR"
            ending = truncated if event["type"] == "RUN_STARTED" else ending
            ending = _ending_in(event) or ending
            on_event(event)
        return ending


def _ending_in(event: Json) -> Ending | None:
    if event["type"] == "RUN_ERROR":
        return Ending("error", shorten(event["message"], _MOST_DETAIL))
    if event["type"] != "RUN_FINISHED":
        return None
    outcome = event.get("outcome", {"type": "success"})
    return Ending(outcome["type"], interrupts=outcome.get("interrupts"))
