"""One start of a target, from when it is launched until its processes are ended.

Our own clients keep a target running for several cases, and for a while after the last one, since
what it does late is as much a fault as what it does at once. So whatever the target can still
reach belongs to the start and not to a case: its home, the witness's ports, and the recording.
An adapter of the user's is shut down after each case, so there each case is a start of its own.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from turnproof.timeline.recording import Recording


class _Closable(Protocol):
    def close(self) -> None: ...


_Shared = TypeVar("_Shared", bound=_Closable)


class Start:
    def __init__(self, scratch: Path, call_limit_s: float) -> None:
        self.id, self.recording = os.urandom(4).hex(), Recording(call_limit_s)
        self.at_its_end = ExitStack()
        self._scratch = scratch
        self._shared: dict[object, Any] = {}

    @cached_property
    def home(self) -> Path:
        """Where the target keeps its files."""
        home = Path(tempfile.mkdtemp(prefix="home-", dir=self._scratch))
        self.at_its_end.callback(shutil.rmtree, home, ignore_errors=True)
        return home

    def shared(self, kind: Callable[[Recording], _Shared]) -> _Shared:
        """The one thing of that kind that all its cases use."""
        if kind not in self._shared:
            self._shared[kind] = kind(self.recording)
            self.at_its_end.callback(self._shared[kind].close)
        made: _Shared = self._shared[kind]
        return made

    def close(self) -> None:
        self.at_its_end.close()
