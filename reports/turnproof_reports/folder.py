"""An output folder in which only files that turnproof wrote are ever replaced or deleted."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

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


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Raises ForeignFile if writing one of these would cost a file that is not ours."""
    ours = present_files(folder)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not (name in ours and _is_unchanged(path, ours[name])):
            raise ForeignFile(path)
        if path.parent != folder and (path.parent.is_file() or path.parent.is_symlink()):
            raise ForeignFile(path.parent)


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes the files in order, each whole or not at all, in place of our earlier ones."""
    check_free(folder, files)
    delete_unchanged(folder)
    _write_manifest(folder, {name: digest_of(content) for name, content in files.items()})
    for name, content in files.items():
        write_whole(folder / name, content)


def delete_unchanged(folder: Path) -> None:
    names = unchanged_files(folder)
    for name in reversed(names):
        (folder / name).unlink()
    remove_emptied(folder, names)


def remove_emptied(folder: Path, names: Iterable[str]) -> None:
    """Removes the subfolders that held these files, if nothing else is in them."""
    for subfolder in {(folder / name).parent for name in names} - {folder}:
        with suppress(OSError):
            subfolder.rmdir()


def listed_in(folder: Path) -> dict[str, str]:
    """Each file that the manifest lists, with its digest."""
    manifest = folder / MANIFEST
    try:
        return msgspec.json.decode(manifest.read_bytes(), type=_Manifest).files
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ForeignFile(manifest) from None


def present_files(folder: Path) -> dict[str, str]:
    """The listed files that are really in the folder, each with the digest that it should have."""
    listed = listed_in(folder) if (folder / MANIFEST).exists() else {}
    inside = folder.resolve()

    @cache
    def is_inside(subfolder: Path) -> bool:
        real = (folder / subfolder).resolve()
        return real == inside / subfolder and real.is_relative_to(inside)

    return {
        name: digest
        for name, digest in listed.items()
        if (path := folder / name).is_file()
        and not path.is_symlink()
        and is_inside(Path(name).parent)
    }


def unchanged_files(folder: Path) -> list[str]:
    present = present_files(folder)
    return [name for name, digest in present.items() if _is_unchanged(folder / name, digest)]


def _is_unchanged(path: Path, digest: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _write_manifest(folder: Path, digests: dict[str, str]) -> None:
    content = msgspec.json.format(msgspec.json.encode(_Manifest(1, digests)))
    write_whole(folder / MANIFEST, content + b"\n")


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.turnproof-draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
