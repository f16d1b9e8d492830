"""The files of the workspace. Nothing is written outside it."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from turnproof_ref.kernel.problems import Problem, Refused

MAX_LISTED = 1000

# What any of the three systems would take for something else than a plain name.
_NOT_PLAIN = re.compile(
    r'(?is)|.*[\x00-\x1f\\:*?"<>|\ud800-\udfff].*|.*[. ]|\.git|git~\d+'
    r"|(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
)


def check_paths(workspace: Path, names: Iterable[str]) -> None:
    for name in names:
        _target(workspace, name)


def write_file(workspace: Path, name: str, text: str) -> None:
    target = _target(workspace, name)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A new file takes the old one's place, so that a hard link to it is not written through.
    draft = target.with_name(f".turnproof-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(text.encode())
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def listing(workspace: Path) -> list[str]:
    def walk() -> Iterable[str]:
        for folder, folders, files in os.walk(workspace):
            folders[:] = sorted(name for name in folders if name != ".git")
            for name in sorted(files):
                relative = Path(folder, name).relative_to(workspace).as_posix()
                yield relative.encode("utf-8", "replace").decode()

    return list(islice(walk(), MAX_LISTED))


def _target(workspace: Path, name: str) -> Path:
    parts = name.split("/")
    if any(_NOT_PLAIN.fullmatch(part) for part in parts):
        raise Refused(Problem.BAD_PATH, f"It is {name[:200]!r}.")
    target = workspace.resolve().joinpath(*parts)
    if os.path.normcase(os.path.realpath(target)) != os.path.normcase(target):
        raise Refused(Problem.BAD_PATH, f"{name[:200]!r} leads through a link.")
    return target
