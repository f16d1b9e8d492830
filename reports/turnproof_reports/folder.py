"""An output folder in which only files that turnproof wrote are ever replaced or deleted."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from turnproof_reports.packed import PackedFiles

MANIFEST = "turnproof-manifest.json"


class ForeignFile(Exception):
    """A file that turnproof did not write, or that was changed since, is in the way."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path


class _Manifest(msgspec.Struct):
    format: int
    files: dict[str, str]
    """Each file's path in the folder, and its SHA-256."""


def clear(folder: Path, names: Iterable[str]) -> Mapping[str, bytes]:
    """Takes out an earlier run's files, provided that this leaves each of the names free."""
    earlier = PackedFiles(unchanged_files(folder))
    _take_out(folder, earlier, names)
    return earlier


def _take_out(folder: Path, earlier: Iterable[str], names: Iterable[str]) -> None:
    ours = {folder / name for name in earlier}
    for name in names:
        path = folder / name
        if path not in ours and (path.exists() or path.is_symlink()):
            raise ForeignFile(path)
        if path.parent != folder and (path.parent.is_file() or path.parent.is_symlink()):
            raise ForeignFile(path.parent)
    for path in ours:
        path.unlink()
    for subfolder in {path.parent for path in ours} - {folder}:
        with suppress(OSError):
            subfolder.rmdir()
    # Writing now finds a read-only folder before any work is done.
    _write_manifest(folder, {})


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files in order, each whole or not at all."""
    _take_out(folder, (name for name, _ in unchanged_files(folder)), files)
    _write_manifest(folder, {name: digest_of(content) for name, content in files.items()})
    for name, content in files.items():
        _write_whole(folder / name, content)


def listed_in(folder: Path) -> dict[str, str]:
    """Each file that the manifest lists, with its digest."""
    manifest = folder / MANIFEST
    try:
        return msgspec.json.decode(manifest.read_bytes(), type=_Manifest).files
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ForeignFile(manifest) from None


def unchanged_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    listed = listed_in(folder) if (folder / MANIFEST).exists() else {}
    inside = folder.resolve()
    return (
        (name, content)
        for name, digest in listed.items()
        if (path := folder / name).is_file()
        and path.resolve() == inside / name
        and path.resolve().is_relative_to(inside)
        and digest_of(content := path.read_bytes()) == digest
    )


def _write_manifest(folder: Path, digests: dict[str, str]) -> None:
    content = msgspec.json.format(msgspec.json.encode(_Manifest(1, digests)))
    _write_whole(folder / MANIFEST, content + b"\n")


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.turnproof-draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
