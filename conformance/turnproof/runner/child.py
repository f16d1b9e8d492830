"""The pytest child: `child PYTEST_ARGUMENT...`. Its stdout carries events and nothing else."""

import os
import sys
from typing import IO

import msgspec
import pytest

from turnproof.runner.case import Finished
from turnproof.runner.events import Event


class Relay:
    def __init__(self, events: IO[bytes]) -> None:
        self._events = events

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            for _, encoded in report.user_properties:
                self._send(Event(finished=msgspec.json.decode(str(encoded), type=Finished)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self._send(Event(lost_case=crashitem.partition("::")[2]))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error is not None:
            self._send(Event(lost_worker=True))

    def _send(self, event: Event) -> None:
        self._events.write(msgspec.json.encode(event) + b"\n")
        self._events.flush()


def main() -> int:
    with os.fdopen(os.dup(1), "wb") as events:
        os.dup2(2, 1)
        return pytest.main(sys.argv[1:], plugins=[Relay(events)])


if __name__ == "__main__":
    sys.exit(main())
