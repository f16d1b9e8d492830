"""A session with a witness, which can also reach its Goal from more processes."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from copy import copy
from typing import Self

from msgspec.structs import replace

from turnproof.connection import Adapter
from turnproof.journey.places import Places
from turnproof.journey.recorder import Recorder
from turnproof.journey.session import Session
from turnproof.journey.waiting import Waiter
from turnproof.journey.witnessing import Witnessing
from turnproof.protocol import Open
from turnproof.witness import Witness


class Observed(Session):
    def __init__(self, adapter: Adapter, recorder: Recorder, opening: Open, places: Places) -> None:
        super().__init__(adapter, recorder, opening, places)
        self._leftovers = ExitStack()
        self._waiter = Waiter(recorder, adapter.launch.call_limit_s, self._pause)
        self.identity = adapter.connection().identity
        self._witness = self._leftovers.enter_context(closing(Witness(self.identity.shell_tool)))
        self.witness = Witnessing(self._witness, recorder, self._waiter)

    def elsewhere(self) -> Self:
        """The same Goal from a second process."""
        other = copy(self)
        other._adapter = self._another_adapter({})
        other.open()
        return other

    def finish(self) -> None:
        with self._leftovers:
            super().finish()

    def _pause(self, seconds: float) -> None:
        self._witness.news.wait(seconds)
        if self._adapter.running:
            self._adapter.connection().listen()

    def _another_adapter(self, env: Mapping[str, str]) -> Adapter:
        launch = self._adapter.launch
        adapter = Adapter(replace(launch, env={**launch.env, **env}))
        self._leftovers.callback(adapter.close)
        return adapter
