"""The `--out` folder. Every command that writes one does so through `output_folder`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import click

from turnproof.base.errors import BadInput
from turnproof.cli.console import say
from turnproof_reports import earlier, folder

_LOCK = ".turnproof-lock"

keep_option = click.option(
    "--keep", is_flag=True, help="If the folder is there, keep it and write to DIR-2, and so on."
)


@dataclass
class Output:
    path: Path
    has_results: bool = False

    def write(self, files: Mapping[str, bytes]) -> None:
        self.has_results = True
        with _explained(self.path):
            folder.write(self.path, files)
            earlier.thin_out(self.path)


@contextmanager
def output_folder(
    out: Path, names: Iterable[str], *, keep: bool = False, replacing: str | None = None
) -> Iterator[Output]:
    """Takes the folder for one command, which is going to write the files in `names`.

    What the folder held is set aside at once, so that it cannot pass for this command's verdict.
    It comes back if the command is refused for bad input.
    """
    with _explained(out):
        out, is_new = (_new_beside(out), True) if keep else (out, not out.exists())
    try:
        with _locked(out):
            with _explained(out):
                _check_kind(out, replacing)
                folder.check_free(out, [*names, f"{earlier.EARLIER}/.turnproof"])
                was_ours = (out / folder.MANIFEST).exists()
                kept = earlier.set_aside(out)
            output = Output(out)
            try:
                yield output
            except BadInput:
                if kept and not output.has_results:
                    earlier.put_back(out, kept)
                    kept = None
                elif not was_ours and not output.has_results:
                    (out / folder.MANIFEST).unlink()
                raise
            finally:
                if kept:
                    say(f"  What the folder held before is now in {kept}")
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # only if it is still empty


def _new_beside(out: Path) -> Path:
    """Makes DIR, or else DIR-2 and so on. Two commands at once never get the same one."""
    out.parent.mkdir(parents=True, exist_ok=True)
    path, numbers = out, count(2)
    while True:
        with suppress(FileExistsError):
            if not os.path.lexists(path):
                path.mkdir()
                return path
        path = Path(f"{out}-{next(numbers)}")


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """The system lets go of the lock if we are killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(out / _LOCK, blocking=False)
    with _explained(out):
        out.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise BadInput(
                f"Another turnproof command is writing to {out}.",
                "Wait for it to end, or choose another folder with --out.",
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (out / _LOCK).unlink()
        lock.release()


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
