"""One start of a slow target, which serves several cases, each in a conversation of its own."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

HOME_VARIABLE = "TURNPROOF_KEPT_HOME"
"""Tells an adapter of ours where the target lives, in place of the case's folder."""
_MOST_CASES = 30  # since a target may keep every conversation in memory


class _Closable(Protocol):
    def close(self) -> None: ...


_Kept = TypeVar("_Kept", bound=_Closable)


class Tenure:
    def __init__(self, scratch: Path) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="home-", dir=scratch))
        self.cases = 0
        self.is_spoilt = False
        """A case has ended badly, and may have left the target in any state."""
        self._kept: dict[object, Any] = {}

    @property
    def is_over(self) -> bool:
        return self.is_spoilt or self.cases >= _MOST_CASES

    def keep(self, kind: Callable[[], _Kept]) -> _Kept:
        """The one thing of that kind that all its cases share."""
        if kind not in self._kept:
            self._kept[kind] = kind()
        kept: _Kept = self._kept[kind]
        return kept

    def end(self) -> None:
        for each in self._kept.values():
            each.close()
        shutil.rmtree(self.home, ignore_errors=True)
