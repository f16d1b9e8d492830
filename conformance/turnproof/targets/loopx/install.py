"""Installs a LoopX release, and a Node that is new enough for it, into the user's cache."""

from pathlib import Path

from turnproof.base.cache import cache_folder
from turnproof.runner.target import Say
from turnproof.targets.installing import (
    PYTHON_TAG,
    install_node,
    install_once,
    pip_steps,
    scripts_in,
)

_ADVICE = (
    "Check the version and that pip can reach its index, or install LoopX yourself and use "
    "`--target loopx -- PATH`."
)


def install(version: str, say: Say) -> tuple[Path, Path]:
    """The folder that holds `node`, and LoopX's executable."""
    loopx, package = cache_folder() / f"loopx-{version}-{PYTHON_TAG}", f"loopx=={version}"
    scripts = scripts_in(loopx)
    install_once(package, loopx, scripts / "python", pip_steps(loopx, package), say, _ADVICE)
    return install_node(say, _ADVICE), scripts / "loopx"
