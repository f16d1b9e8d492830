"""A person's signed answer to one human check."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from turnproof_reports.evidence import FORMAT, Platform
from turnproof_reports.folder import digest_of
from turnproof_reports.gate import signatures
from turnproof_reports.publish import pretty_json
from turnproof_reports.saved import Unusable, decoded

SUFFIX = ".review.json"
MAX_BYTES = 1024 * 1024


class Record(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    check: str
    ask: str
    outcome: Literal["passed", "failed"]
    notes: str
    reviewer: str
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    platform: Platform
    terminal: str
    agent: str | None = None
    artifacts: list[str]
    evidence: list[str]
    """The digest of each folder that the reviewer had."""
    watched: list[str] = []
    """For each artifact, a digest of the paths that the check watches."""


@dataclass(frozen=True)
class Review:
    path: Path
    record: Record
    signature: Literal["valid", "missing", "altered", "unknown-key"]


def watched_digest(contents: Mapping[str, str], patterns: Sequence[str]) -> str | None:
    """None unless every pattern finds a file, since a typo would then never see a change."""
    found = [
        {p: contents[p] for p in contents if fnmatchcase(p, w) or p.startswith(f"{w.rstrip('/')}/")}
        for w in sorted(pattern.replace("\\", "/") for pattern in patterns)
    ]
    return digest_of(msgspec.json.encode(found, order="sorted")) if found and all(found) else None


def save_review(folder: Path, record: Record, key: Path) -> Path:
    """The record is moved into place last, so that it is never there without its signature."""
    content = pretty_json(record)
    signature = signatures.sign(content, key)
    stamp = f"{record.time:%Y%m%dT%H%M%S}-{os.urandom(3).hex()}"
    path = folder / f"{record.check}-{record.platform.key}-{stamp}{SUFFIX}"
    _signature_of(path).write_bytes(signature)
    path.with_suffix(".draft").write_bytes(content)
    return path.with_suffix(".draft").replace(path)


def load_review(path: Path, signers: Sequence[str]) -> Review:
    signature = _signature_of(path)
    if any(file.exists() and file.stat().st_size > MAX_BYTES for file in (path, signature)):
        raise Unusable(f"{path} is past the limit of 1 MiB.", "Review that check again.")
    content = path.read_bytes()
    record = decoded(content, Record, path)
    if not signature.exists():
        return Review(path, record, "missing")
    standing = signatures.verify(content, signature.read_bytes(), record.reviewer, signers)
    return Review(path, record, standing)


def _signature_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sig")
