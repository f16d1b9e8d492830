"""The transactional port."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from turnproof_ref.records import Row, Write

FORMAT = 1
LOCK_LIMIT_S = 20.0

AnyRow = TypeVar("AnyRow", bound=Row)


class StoreError(Exception):
    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.next_step = next_step


class Transaction(Protocol):
    """It excludes every other transaction on the Goal, in any process."""

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None: ...

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        """Todos come in the order of their list. Other rows come in any order."""

    def commit(self, writes: Sequence[Write]) -> None:
        """All or none of them, durably. It is the last call in a transaction."""


class Store(Protocol):
    def transaction(self) -> AbstractContextManager[Transaction]: ...

    def close(self) -> None: ...


def check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise StoreError(
            f"{path} has format {found}, and this turnproof-ref reads up to {FORMAT}.",
            "Upgrade turnproof. The Goal was not changed.",
        )


def damaged(path: Path, error: Exception) -> StoreError:
    return StoreError(f"{path} is damaged: {error}.", "Put back a copy from before the damage.")


def unusable(path: Path, error: Exception) -> StoreError:
    cause = error.strerror if isinstance(error, OSError) else error
    return StoreError(
        f"Cannot use {path}: {cause}.",
        "Check the free space and the permissions, close what holds it, and repeat the command.",
    )
