"""The `--out` folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from turnproof.errors import BadInput
from turnproof_reports import folder


@contextmanager
def cleared_output(out: Path, names: Iterable[str]) -> Iterator[None]:
    """Work that is killed leaves no earlier verdict standing, and a typo loses none."""
    with _explained(out):
        earlier = folder.clear(out, names)
    try:
        yield
    except BadInput:
        write_output(out, earlier)
        raise


def write_output(out: Path, files: Mapping[str, bytes]) -> None:
    with _explained(out):
        folder.write(out, files)


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except folder.ForeignFile as foreign:
        raise BadInput(
            f"{foreign.path} is in the way: turnproof did not write it, or it was changed since.",
            "Move it, or choose another folder with --out. Nothing was deleted.",
        ) from None
    except OSError as error:
        raise BadInput(
            f"Cannot write to the folder {out}: {error.strerror}.",
            "Choose a folder that you can write to with --out.",
        ) from None
