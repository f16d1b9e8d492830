"""Commits an artifact's files, and no others, in the workspace's own repository."""

from collections.abc import Sequence
from pathlib import Path

from turnproof_ref.app.intent.command import Command

# An interrupt waits for these steps, and gives up on the store after 20 s.
_STEP_LIMIT_S = 4.0


class GitFailed(Exception):
    pass


def commit(workspace: Path, files: Sequence[str], message: str) -> str:
    """The commit's id. No hook runs, since the policy has not seen it."""

    def git(*words: str, given: bytes = b"") -> str:
        places = ("--git-dir=.git", "--work-tree=.", "--literal-pathspecs")
        settings = ("-c", "core.hooksPath=.git/no-hooks", "-c", "core.fsmonitor=false")
        command = Command(["git", *places, *settings, *words], workspace, given)
        status, output = command.wait(_STEP_LIMIT_S), command.end()
        if status != 0:
            raise GitFailed(output or f"git {words[0]} did not succeed.")
        return output

    if not (workspace / ".git").exists():
        git("init", "--quiet")
    try:
        git("config", "user.email")
        author: tuple[str, ...] = ()
    except GitFailed:
        author = ("-c", "user.name=turnproof-ref", "-c", "user.email=turnproof-ref@localhost")
    paths, listed = "\0".join(files).encode(), ("--pathspec-from-file=-", "--pathspec-file-nul")
    git("add", *listed, given=paths)
    git(*author, "commit", "--quiet", f"--message={message}", *listed, given=paths)
    return git("rev-parse", "HEAD")
