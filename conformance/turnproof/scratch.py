"""Temporary folders."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Resolved, since some targets refuse a path with a link in it, which macOS's has."""
    with tempfile.TemporaryDirectory(prefix="turnproof-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
