"""Temporary folders, and copies of them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Resolved, since some targets refuse a path with a link in it, which macOS's has."""
    with tempfile.TemporaryDirectory(prefix="turnproof-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def copy_folder(source: Path, target: Path) -> Path:
    shutil.copytree(source, target, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
    return target


def copy_file(source: str | Path, target: str | Path) -> None:
    """As copy2 does, without its call that Wine lacks. Sockets and pipes are left out."""
    if Path(source).is_file():
        shutil.copy(source, target)
        shutil.copystat(source, target)
