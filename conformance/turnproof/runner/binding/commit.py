"""The Git commit that a folder is at, if it is in a repository."""

import shutil
import subprocess
from pathlib import Path

from turnproof_reports.evidence import Commit

_LIMIT_S = 60


def commit_of(folder: Path) -> Commit | None:
    if not (head := _git(folder, "rev-parse", "--verify", "HEAD")):
        return None
    changes = _git(folder, "status", "--porcelain", "--untracked-files=no")
    return Commit(id=head.strip(), dirty=changes != "")


def files_in_commit(folder: Path) -> dict[str, str]:
    """Each with its object id. Empty if there are changes, as the commit is then not the build."""
    if (commit := commit_of(folder)) is None or commit.dirty:
        return {}
    listing = _git(folder, "ls-tree", "-r", "-z", "--full-tree", "HEAD") or ""
    entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
    return {path: about.split()[-1] for about, _, path in entries}


def _git(folder: Path, *arguments: str) -> str | None:
    if (git := shutil.which("git")) is None:
        return None
    command = [git, "--no-optional-locks", *arguments]
    try:
        ran = subprocess.run(command, cwd=folder, capture_output=True, timeout=_LIMIT_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return ran.stdout.decode("utf-8", "replace")
