"""What gated work has left on disk, as the harness sees it for itself."""

from pathlib import Path

from turnproof.base.errors import NoSuchThing
from turnproof.hosts.marks import clean_environment
from turnproof.hosts.tree import run_to_end

_GIT_LIMIT_S = 30.0


def text_files(workspace: Path) -> list[str]:
    return sorted(path.relative_to(workspace).as_posix() for path in workspace.rglob("*.txt"))


def traces_of_work(workspace: Path) -> dict[str, object]:
    """Only what a journey asks for, since a runtime may keep its own log there too."""
    heads = (path for path in workspace.glob(".git/refs/heads/**/*") if path.is_file())
    return {
        "exists": workspace.exists(),
        "files": dict.fromkeys(text_files(workspace), True),
        "branches": {path.name: path.read_text("ascii")[:12] for path in heads},
    }


def is_committed(name: str, folder: Path) -> bool:
    """Whether any commit, on any branch of a repository within the folder, has such a file."""
    env = clean_environment(folder, folder) | {"GIT_CONFIG_NOSYSTEM": "1"}
    for head in folder.rglob("HEAD"):
        if (head.parent / "objects").is_dir():
            git = ["git", f"--git-dir={head.parent}", "rev-list", "--all", "-1", "--", f"*{name}"]
            try:
                ran = run_to_end(git, folder=folder, env=env, limit_s=_GIT_LIMIT_S)
            except FileNotFoundError:
                raise NoSuchThing("There is no `git` here to look at the commit with.") from None
            if ran.status == 0 and ran.last_words:
                return True
    return False
