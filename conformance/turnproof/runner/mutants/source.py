"""A target's source, and disposable copies of it. The source itself is only ever read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Event

import msgspec

from turnproof.base.errors import BadInput, Inconclusive
from turnproof.base.scratch import copy_file, scratch_folder
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import run_to_end
from turnproof_reports.folder import MANIFEST
from turnproof_reports.text import shell_command, shorten

MAX_FILES = 200_000
MAX_BYTES = 4 << 30
PLACEHOLDER = "{source}"

_LEFT_OUT = {".git", ".hg", ".svn", ".tox", ".nox", ".mypy_cache", ".ruff_cache", "__pycache__"}
_CALL_LIMITS_IN_A_BUILD = 60


def source_files(source: Path) -> Iterator[Path]:
    """Relative paths of files and links, without version control, caches and evidence."""
    pending = [Path()]
    while pending:
        folder = pending.pop()
        with os.scandir(source / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.name in _LEFT_OUT:
                    continue
                if entry.is_symlink() or entry.is_file():
                    yield folder / entry.name
                elif entry.is_dir() and not Path(entry, MANIFEST).exists():
                    pending.append(folder / entry.name)


@dataclass(frozen=True)
class Source:
    folder: Path
    launch: Launch
    """The adapter. It runs in the copy, whose path also takes the place of `{source}`."""
    build: tuple[str, ...] = ()
    package: str | None = None
    """The name under which the copy is put on PYTHONPATH, if the source is one Python package."""

    @classmethod
    def of_package(cls, package: str, launch: Launch) -> "Source":
        spec = find_spec(package)
        assert spec is not None
        assert spec.origin is not None
        return cls(Path(spec.origin).parent, launch, package=package)

    def check(self) -> None:
        if not self.folder.is_dir():
            raise BadInput(f"There is no source folder {self.folder}.", "Check --source.")
        size = 0
        with self._explained():
            for number, file in enumerate(source_files(self.folder), 1):
                size += (self.folder / file).lstat().st_size
                if number > MAX_FILES or size > MAX_BYTES:
                    raise BadInput(
                        f"{self.folder} is past the limit of {MAX_FILES} files or "
                        f"{MAX_BYTES >> 30} GiB, and is copied for every mutant.",
                        "Point --source at the runtime's own folder.",
                    )

    @contextmanager
    def copy(
        self, change: Callable[[Path], None] | None = None, stop: Event | None = None
    ) -> Iterator[Launch]:
        """A built copy, and how to start the adapter on it."""
        with scratch_folder() as scratch:
            copy = scratch / (self.package or "source")
            with self._explained():
                self._copy_to(copy)
                if change is not None:
                    change(copy)
            env = self.launch.env
            if self.package is not None:
                search_path = filter(None, [str(scratch), os.environ.get("PYTHONPATH")])
                env = env | {"PYTHONPATH": os.pathsep.join(search_path)}
            self._build(copy, stop)
            command = self._in(copy, self.launch.command)
            yield msgspec.structs.replace(self.launch, command=command, folder=str(copy), env=env)

    def _copy_to(self, copy: Path) -> None:
        copy.mkdir()
        inside, files = self.folder.resolve(), list(source_files(self.folder))
        if self.package is not None:  # or each start would compile it all; a patch outdates its own
            files += [path.relative_to(self.folder) for path in self.folder.rglob("*.pyc")]
        for file in files:
            original, target = self.folder / file, copy / file
            target.parent.mkdir(parents=True, exist_ok=True)
            if not original.is_symlink():
                copy_file(original, target)  # with its times, which builds go by
                continue
            # A link within the source must lead to the copy, and any other to where it did.
            destination = Path(os.path.realpath(original))
            if destination.is_relative_to(inside):
                destination = copy / destination.relative_to(inside)
            target.symlink_to(destination, target_is_directory=original.is_dir())

    def _build(self, copy: Path, stop: Event | None) -> None:
        if not self.build:
            return
        command = self._in(copy, self.build)
        limit_s = self.launch.call_limit_s * _CALL_LIMITS_IN_A_BUILD
        try:
            status, said, _ = run_to_end(
                command, folder=copy, env=os.environ, limit_s=limit_s, stop=stop
            )
        except OSError as error:
            status, said = None, str(error.strerror)
        if status != 0:
            raise Inconclusive(
                f"The build `{shell_command(self.build)}` failed: {shorten(said, 400)}",
                "It runs in a copy of the source folder, without version control. Try it there.",
            )

    def _in(self, copy: Path, command: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word.replace(PLACEHOLDER, str(copy)) for word in command)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Inconclusive(
                f"Cannot copy {error.filename or self.folder}: {error.strerror}.",
                "Check its permissions, and the free space in the temporary folder.",
            ) from None
