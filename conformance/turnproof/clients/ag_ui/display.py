"""What a tab shows of the events that it hears: text, results and usage."""

import json
from contextlib import suppress

from turnproof import protocol
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.clients.ag_ui.history import History
from turnproof.clients.ledger import Ledger
from turnproof.clients.posting import Json


class Display:
    def __init__(self, ledger: Ledger, history: History, file: AgUiFile) -> None:
        self._ledger, self._history, self._scope = ledger, history, file.usage
        self._reports: list[list[Json]] = []
        """The usage that each run of the Turn has ended with."""
        self._shows_results = False

    def hear(self, event: Json) -> None:
        """The history has taken the event already."""
        if event["type"] == "TEXT_MESSAGE_CONTENT":
            self._ledger.show(event["delta"])
        elif event["type"] == "TOOL_CALL_RESULT":
            self._shows_results = True
            call = self._history.calls.get(event["toolCallId"], {}).get("function", {})
            self._ledger.show_call(event["toolCallId"], call.get("arguments", ""), "ended")
        elif event["type"] in ("RUN_FINISHED", "RUN_ERROR") and event.get("usage"):
            self._reports.append(event["usage"])

    def leave_calls_open(self) -> None:
        """After an error. If a server ends its calls with results, one with none reads as open."""
        for call in self._history.open_calls() if self._shows_results else ():
            with suppress(ValueError):  # one that was cut off has never been a call
                json.loads(arguments := call["function"]["arguments"])
                self._ledger.show_call(call["id"], arguments, "pending")

    def take_usage(self) -> protocol.Usage | None:
        """That of the Turn that is ending."""
        reports, self._reports = self._reports, []
        if not (self._scope and reports):
            return None
        counted = [e for run in (reports if self._scope == "turn" else reports[-1:]) for e in run]
        read, written = (sum(e.get(n, 0) for e in counted) for n in ("inputTokens", "outputTokens"))
        return protocol.Usage(input=read, output=written, of=self._scope)
