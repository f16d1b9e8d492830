"""The `--out` folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

import click

from turnproof.errors import BadInput
from turnproof_reports import folder

keep_option = click.option(
    "--keep", is_flag=True, help="If the folder is there, keep it and write to DIR-2, and so on."
)


def unused(out: Path) -> Path:
    names = chain([out], (Path(f"{out}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def cleared_output(out: Path, names: Iterable[str], replacing: str | None = None) -> Iterator[None]:
    """Work that is killed leaves no earlier verdict standing, and a typo loses none."""
    with _explained(out):
        _check_kind(out, replacing)
        earlier = folder.clear(out, names)
    try:
        yield
    except BadInput:
        write_output(out, earlier)
        raise


def write_output(out: Path, files: Mapping[str, bytes], replacing: str | None = None) -> None:
    with _explained(out):
        _check_kind(out, replacing)
        folder.write(out, files)


def _check_kind(out: Path, replacing: str | None) -> None:
    """A page that is made from evidence must never take the place of evidence."""
    listed = folder.listed_in(out) if replacing and (out / folder.MANIFEST).exists() else {}
    if listed and replacing not in listed:
        raise BadInput(
            f"{out} holds another command's results.", "Choose another folder with --out."
        )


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
