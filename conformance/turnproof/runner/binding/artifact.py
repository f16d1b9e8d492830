"""The `--artifact`: its digest, its contents, and how sure we are that it is what ran."""

import hashlib
import os
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal, cast

from turnproof.base.errors import BadInput
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program
from turnproof.runner.binding.commit import files_in_commit
from turnproof.runner.binding.wheel import is_installed
from turnproof.runner.target import Target
from turnproof_reports.evidence import Artifact

MAX_MEMBERS = 100_000
MAX_UNPACKED_BYTES = 16 << 30


def digest_of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _digest(file)
    except OSError as error:
        raise BadInput(
            f"Cannot read {path}: {error.strerror}.", "Give the one file that is released."
        ) from None


def bind(path: Path, target: Target, launch: Launch) -> Artifact:
    digest, members = digest_of_file(path), _members(path)
    binding: Literal["installed", "executed", "claimed"] = "claimed"
    if path.suffix.lower() == ".whl":
        binding = "installed" if is_installed(path, members, target, launch) else binding
    elif any(file.stat().st_size == path.stat().st_size and digest_of_file(file) == digest
             for file in _files_of(target.program(launch), Path(launch.folder))):  # fmt: skip
        binding = "executed"
    contents = members or files_in_commit(target.folder)
    return Artifact(name=path.name, sha256=digest, binding=binding, contents=contents)


def _files_of(command: Sequence[str], folder: Path) -> Iterator[Path]:
    """The program, and the first file among its arguments, which an interpreter runs."""
    if command and (program := find_program(command[0], folder, os.environ)):
        yield Path(program)
    yield from [folder / word for word in command[1:] if os.path.isfile(folder / word)][:1]  # noqa: PTH113


def _members(path: Path) -> dict[str, str]:
    """Empty for a file that is no archive."""
    members: dict[str, str] = {}
    unpacked = 0
    try:
        for name, size, file in _unpacked(path):
            unpacked += size
            if len(members) == MAX_MEMBERS or unpacked > MAX_UNPACKED_BYTES:
                raise BadInput(
                    f"{path} is past the limit of {MAX_MEMBERS} files or 16 GiB unpacked.",
                    "Name the program itself as the artifact.",
                )
            with file:
                members[name] = _digest(file)
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, OSError, RuntimeError) as error:
        raise BadInput(f"{path} is a damaged archive: {error}.", "Build it again.") from None
    return members


def _unpacked(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if path.suffix.lower() == ".whl" or zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, archive.open(entry)
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield ascii(member.name)[1:-1], member.size, file


def _digest(file: IO[bytes]) -> str:
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()
