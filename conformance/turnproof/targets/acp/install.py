"""A release of an agent, from npm or PyPI. None of its code runs outside our isolation."""

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from turnproof.base.cache import cache_folder
from turnproof.base.errors import Inconclusive
from turnproof.base.scratch import scratch_folder
from turnproof.clients.acp.preset import Package
from turnproof.clients.preset import (
    COMPILED_CODE,
    path_with,
    scratch_environment,
    with_network_closed,
)
from turnproof.hosts.sealing import can_seal, sealed
from turnproof.hosts.tree import run_to_end
from turnproof.runner.target import Say
from turnproof.targets import installing
from turnproof.targets.installing import Step, install_node, install_once, pip_steps, scripts_in
from turnproof_reports.evidence import Artifact
from turnproof_reports.prose import CLOSED_PROXY
from turnproof_reports.text import shorten

_PYPI_VERSION = re.compile(r"[0-9][0-9A-Za-z.+-]{0,63}")
# npm reads anything shorter, such as 1 or 1.2.x, as a range, and installs the newest in it.
_NPM_VERSION = re.compile(r"[0-9]{1,16}(\.[0-9]{1,16}){2}([-+][0-9A-Za-z][0-9A-Za-z.+-]{0,63})?")
_ADVICE = "Check the version and that its registry can be reached, or give your own after `--`."
_QUIET = ("--no-audit", "--no-fund", "--no-update-notifier", "--logs-max=0", "--loglevel=error")


class Installed(NamedTuple):
    name: str
    version: str
    folder: Path
    path: tuple[Path, ...]
    """The folders of its programs, and of its Node."""

    def environment(self) -> dict[str, str]:
        return path_with(self.path) | {COMPILED_CODE: str(self.folder / "compiled")}

    def artifact(self) -> Artifact:
        """Of every file's path and content, but for those that name the cache or the registry."""
        digest = hashlib.sha256()
        roots = [self.folder / "node_modules", *self.folder.glob("[Ll]ib/**/site-packages")]
        for file in sorted(file for root in roots for file in root.rglob("*")):
            is_local = file.name in (".package-lock.json", "RECORD") or file.suffix == ".pyc"
            if file.is_file() and not file.is_symlink() and not is_local:
                with file.open("rb") as content:
                    own = hashlib.file_digest(content, "sha256").digest()
                digest.update(os.fsencode(file.relative_to(self.folder).as_posix()) + b"\0" + own)
        return Artifact(name=self.name, sha256=digest.hexdigest(), binding="installed")


def is_one_release(package: Package, version: str) -> bool:
    if package.npm is None:
        return bool(_PYPI_VERSION.fullmatch(version))
    return version == "latest" or bool(_NPM_VERSION.fullmatch(version))


def install(package: Package, version: str, program: str, say: Say) -> Installed:
    if package.npm is not None:
        return _from_npm(package.npm, version, program, say)
    name = str(package.pypi)
    folder, wanted = _folder_for(name, f"{version}-{installing.PYTHON_TAG}"), f"{name}=={version}"
    install_once(
        wanted, folder, scripts_in(folder) / "python", pip_steps(folder, wanted), say, _ADVICE
    )
    return Installed(wanted, version, folder, (scripts_in(folder),))


def _from_npm(name: str, version: str, program: str, say: Say) -> Installed:
    node = install_node(say, _ADVICE)
    root = node if sys.platform == "win32" else node.parent
    npm = [str(node / "node"), str(next(root.glob("**/npm/bin/npm-cli.js"))), *_QUIET]
    if version == "latest":
        version = latest_version(name, npm)
    folder, wanted = _folder_for(name, version), f"{name}@{version}"
    programs, npm = folder / "node_modules" / ".bin", [*npm, f"--prefix={folder}"]
    rebuild = [*npm, "rebuild", "--offline", name]
    with scratch_folder() as home:
        env = scratch_environment(home, home, [node])
        if can_seal():
            rebuild, says = sealed(rebuild), "Setting it up, offline"
        else:
            env, says = with_network_closed(env), f"Setting it up, with {CLOSED_PROXY}"
        steps = [
            Step([*npm, "install", "--ignore-scripts", wanted], None, "Fetching it with npm", True),
            Step(rebuild, env, says, True),
        ]
        install_once(wanted, folder, programs / program, steps, say, _ADVICE)
    return Installed(wanted, version, folder, (programs, node))


def latest_version(name: str, npm: list[str]) -> str:
    """Only npm's standard output counts, since Node writes its warnings to the other."""
    command = [*npm, "view", "--no-json", "--no-color", f"{name}@latest", "version"]
    env = installing.users_environment()
    ran = run_to_end(
        command, folder=cache_folder(), env=env, limit_s=installing.LIMIT_S, whole_log=True
    )
    if ran.status != 0 or not _NPM_VERSION.fullmatch(ran.answer):
        said = shorten(ran.last_words, 400)
        raise Inconclusive(f"Cannot find the latest {name}: {said}", _ADVICE)
    return ran.answer


def _folder_for(name: str, version: str) -> Path:
    return cache_folder() / "agents" / f"{name.replace('/', '+')}-{version}"
