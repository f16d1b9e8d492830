"""The user's project, and the scratch copy of it in which each start of their program runs.

A program finds `.env` beside its working folder, beside its own source or above either, and
writes its files in the same places. In the copy each `.env*` file has only the names in
`pass-env`, and what is written there is thrown away. Dependencies are too large to copy, so they
are linked, and `guards` keeps their code from following the link back to the real `.env`.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import msgspec

from turnproof.base.cache import cache_folder
from turnproof.base.errors import BadInput
from turnproof.base.redaction import secrets_in
from turnproof.base.scratch import copy_file
from turnproof.clients.env_files import EnvFile, agreed_values, is_env_file
from turnproof.clients.guards import guarded
from turnproof_reports.folder import MANIFEST

VARIABLE = "TURNPROOF_PROJECT"
"""Tells an adapter of ours which project its target comes from."""
MOST_FILES, MOST_BYTES = 20_000, 500 << 20

_ROOT_MARKS = (".git", "pyproject.toml", "package.json", "turnproof.toml")
_LEFT_EMPTY = (".git", ".hg", ".svn", ".jj", ".mypy_cache", ".ruff_cache", ".pytest_cache")
_DEPENDENCY_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_UPWARDS = re.compile(r"(?<![\w./\\])(?:\.\.(?:[/\\]|(?![\w.])))+")

# What follows a drive is the same file while that drive is the current one, but no path of its own.
_NOT_AFTER_A_DRIVE = r"(?<!\b[A-Za-z]:)" if sys.platform == "win32" else ""
_START_OF_A_PATH = re.compile(rf"(?<![\w./\\-]){_NOT_AFTER_A_DRIVE}(?:[A-Za-z]:|/+(?=/))?(?=[/\\])")
_END_OF_A_NAME = re.compile(r"""(?=[/\\\s'":;,]|$)""")

_Kind = Literal["folder", "file", "env", "link", "dependency", "hard-link"]


class TooLarge(BadInput):
    pass


class Project(msgspec.Struct, dict=True):
    folder: str
    """Where the command's relative paths start."""
    root: str | None
    """What is copied, which is that folder or one above it. With None, nothing is."""
    passed: tuple[str, ...] = ()
    linked: tuple[str, ...] = ()

    @classmethod
    def around(
        cls, folder: Path, words: Sequence[str], passed: Sequence[str], linked: Sequence[str]
    ) -> "Project":
        """The whole repository if that is within the limits, or else as much as the words name."""
        folder = folder.resolve()
        links = tuple(os.path.normpath(folder / name) for name in linked)
        named = [(folder / way).resolve() for word in words for way in _UPWARDS.findall(word)]
        narrow = Path(os.path.commonpath([folder, *named]))
        *wider, last = (
            cls(str(folder), str(root), tuple(passed), links) for root in _roots_from(narrow)
        )
        for project in wider:
            with suppress(TooLarge):
                project.check_its_size()
                return project
        last.check_its_size()
        return last

    def check_its_size(self) -> None:
        _ = self._entries

    @cached_property
    def env_files(self) -> list[EnvFile]:
        """Those in the project, and those above it, where loaders look as well."""
        inside = [path for path, kind in self._entries if kind == "env"]
        return [EnvFile(path) for path in [*inside, *self._env_files_above]]

    def secrets(self) -> set[str]:
        return secrets_in(pair for file in self.env_files for pair in file.values())

    def enter(
        self, scratch: Path, command: Sequence[str], env: Mapping[str, str]
    ) -> tuple[list[str], Path, dict[str, str]]:
        """Makes the copy, and gives the command, the working folder and the environment for it.

        A restart finds the copy as the start before it left it.
        """
        scratch = scratch.resolve()
        passed = [name for name in self.passed if name not in env]
        in_reach = [f for f in self.env_files if Path(self.folder).is_relative_to(f.path.parent)]
        values = agreed_values(self.env_files, passed) | agreed_values(in_reach, passed)
        if self.root is None:
            return list(command), scratch, guarded(values | dict(env), scratch=str(scratch))
        root = Path(self.root)
        copy = scratch / "project" / (root.name or "root")
        if not copy.exists():
            self._copy(root, copy, passed)

        def moved(text: str) -> str:
            return _with_paths_moved(text, root, copy, scratch)

        own = {name: moved(value) for name, value in env.items()}
        # The guard turns this off again, once it has seen to where the bytecode goes.
        own["PYTHONDONTWRITEBYTECODE"] = "1"
        own.setdefault("UV_NO_SYNC", "1")  # or `uv run` would install the copy in the real .venv
        bytecode = cache_folder() / "bytecode" / hashlib.sha256(bytes(root)).hexdigest()[:16]
        places = {"scratch": scratch, "root": root, "copy": copy, "bytecode": bytecode}
        return (
            list(map(moved, command)),
            copy / Path(self.folder).relative_to(root),
            guarded(values | own, **{name: str(path) for name, path in places.items()}),
        )

    def _copy(self, root: Path, copy: Path, passed: Sequence[str]) -> None:
        copy.mkdir(parents=True)
        for path, kind in self._entries:
            twin = copy / path.relative_to(root)
            # The user may be at work in the project, and we may not be allowed to read all of it.
            with suppress(FileNotFoundError, PermissionError):
                if kind == "folder":
                    twin.mkdir(exist_ok=True)
                elif kind == "file":
                    copy_file(path, twin)
                elif kind == "dependency":
                    _link(twin, path)
                elif kind == "hard-link":
                    _hard_link(twin, path)
                elif kind == "link":
                    real = Path(os.path.realpath(path))
                    is_inside = real.is_relative_to(root)
                    _link(twin, copy / real.relative_to(root) if is_inside else real, like=path)
        # Node looks for packages above the project too, and loaders for .env.
        if above := [each for each in root.parents if (each / "node_modules").is_dir()]:
            _link(copy.parent / "node_modules", above[0] / "node_modules")
        (copy.parent / ".env").touch()  # so that no search goes further up
        for file in reversed(self.env_files):
            is_inside = file.path.is_relative_to(root)
            twin = copy / file.path.relative_to(root) if is_inside else copy.parent / file.path.name
            twin.write_bytes(file.with_only(passed))

    @property
    def _env_files_above(self) -> list[Path]:
        """The nearest come first."""
        folders = Path(self.root).parents if self.root else Path(self.folder, "any").parents
        found = (path for folder in folders for path in sorted(folder.glob(".[eE][nN][vV]*")))
        return list(filter(os.path.isfile, found))

    @cached_property
    def _entries(self) -> list[tuple[Path, _Kind]]:
        """Each folder comes before what is in it."""
        entries: list[tuple[Path, _Kind]] = []
        files = size = 0
        for entry, kind in self._walk(self.root) if self.root else ():
            entries.append((Path(entry), kind))
            if kind == "file":
                with suppress(FileNotFoundError):
                    files, size = files + 1, size + entry.stat().st_size
            if files > MOST_FILES or size > MOST_BYTES:
                raise TooLarge(
                    f"Each start runs in a copy of {self.root}, which is past the limit of "
                    f"{MOST_FILES:,} files or {MOST_BYTES >> 20} MiB at {entry.path}.",
                    'In the target\'s file, list what is large and only read: link = ["data"].',
                )
        return entries

    def _walk(self, folder: str) -> Iterator[tuple[os.DirEntry[str], _Kind]]:
        for entry in _listed(folder):
            if is_env_file(entry.name) and not entry.is_dir():
                yield entry, "env"
            elif entry.path in self.linked:
                yield entry, "dependency"
            elif entry.name == "node_modules" and entry.is_dir():
                yield entry, "folder"
                yield from _packages_in(entry.path, is_whole=_has(entry.path, "next"))
            elif _is_link(entry):
                yield entry, "link"
            elif entry.name in _LEFT_EMPTY:
                yield entry, "folder"
            elif not entry.is_dir():
                yield entry, "file"
            elif Path(self.folder).is_relative_to(entry) or not _is_set_apart(entry.path):
                yield entry, "folder"
                yield from self._walk(entry.path)
            elif _has(entry.path, *_DEPENDENCY_MARKS):
                yield entry, "dependency"


def start_in_project(
    scratch: Path, command: Sequence[str], env: Mapping[str, str], ours: Mapping[str, str]
) -> tuple[list[str], Path, dict[str, str]]:
    """`Project.enter`, if our own environment says that the target has a project."""
    if VARIABLE not in ours:
        return list(command), scratch, dict(env)
    return _project_from(ours[VARIABLE]).enter(scratch, command, env)


@cache
def _project_from(description: str) -> Project:
    """Its files are listed once, however often it is started."""
    return msgspec.json.decode(description, type=Project)


def is_shared(folder: Path) -> bool:
    """It holds the user's home or everybody's temporary files, and so is no project."""
    places = (os.path.expanduser("~"), tempfile.gettempdir())  # noqa: PTH111
    return Path(places[0]).resolve().is_relative_to(folder) or Path(places[1]).resolve() == folder


def _roots_from(narrow: Path) -> list[Path]:
    """The widest comes first. A program may read its neighbours, by paths that we cannot see."""
    roots = [narrow]
    for folder in narrow.parents:
        if _has(roots[0], ".git") or is_shared(folder):
            break
        if _has(folder, *_ROOT_MARKS):
            roots.insert(0, folder)
    return roots


def _is_set_apart(folder: str) -> bool:
    """It holds dependencies, a report of ours, or our own scratch or cache."""
    is_ours = Path(folder) in (Path(tempfile.gettempdir()).resolve(), cache_folder())
    return is_ours or _has(folder, MANIFEST, *_DEPENDENCY_MARKS)


def _packages_in(folder: str, *, is_whole: bool) -> Iterator[tuple[os.DirEntry[str], _Kind]]:
    """Each is linked by itself, since a workspace's own packages are links into the project.

    Next.js refuses a link that leads out of the project, so it gets the whole tree of files.
    """
    for entry in _listed(folder):
        if _is_link(entry):
            yield entry, "link"
        elif not entry.is_dir():
            yield entry, "hard-link" if is_whole else "file"
        elif entry.name.startswith((".cache", ".vite", ".tmp")):
            yield entry, "folder"
        elif is_whole or entry.name.startswith("@") or entry.name == ".bin":
            yield entry, "folder"
            yield from _packages_in(entry.path, is_whole=is_whole)
        else:
            yield entry, "dependency"


def _with_paths_moved(text: str, root: Path, copy: Path, scratch: Path) -> str:
    """A path into the project may lie anywhere in a word, and may be written with links in it."""
    for found in reversed(list(_START_OF_A_PATH.finditer(text))):
        start = found.end() if found[0].startswith("/") else found.start()
        if text.startswith((str(scratch), scratch.as_posix()), start):
            continue
        for end in _END_OF_A_NAME.finditer(text, found.end() + 1):
            with suppress(OSError, ValueError):
                if Path(text[start : end.start()]).samefile(root):
                    twin = copy.as_posix() if "/" in text[start : end.start()] else str(copy)
                    text = text[:start] + twin + text[end.start() :]
                    break
    return text


def _link(link: Path, target: Path, like: Path | None = None) -> None:
    """Windows lets only some users make a symbolic link, and anybody a junction."""
    if sys.platform != "win32":
        link.symlink_to(target)
    elif (like or target).is_dir():
        import _winapi

        target.mkdir(parents=True, exist_ok=True)
        _winapi.CreateJunction(str(target), str(link))
    else:
        copy_file(like or target, link)


def _hard_link(link: Path, target: Path) -> None:
    try:
        link.hardlink_to(target)
    except OSError:  # they lie on different disks
        copy_file(target, link)


def _is_link(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32" and entry.is_dir():
        return Path(entry).resolve() != Path(entry)  # a junction is no symbolic link
    return entry.is_symlink()


def _listed(folder: str) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _has(folder: str | Path, *names: str) -> bool:
    return any(os.path.lexists(Path(folder, name)) for name in names)
