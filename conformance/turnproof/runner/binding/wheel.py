"""Compares a wheel with the files that the target's own Python would import."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from turnproof.base.errors import BadInput
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program, run_to_end
from turnproof.runner.target import Target

_PYTHON = re.compile(r"(python|pypy)[\d.]*w?(\.exe)?", re.IGNORECASE)
_CODE = (".py", ".so", ".pyd")
_WHERE = """
import importlib.util, json, sys
sys.path[:1] = sys.argv[1:2] if sys.argv[1] else []
specs = {name: importlib.util.find_spec(name) for name in sys.argv[2:]}
places = {n: s and [*(s.submodule_search_locations or [s.origin])] for n, s in specs.items()}
print(json.dumps(places))
"""


def is_installed(wheel: Path, members: Mapping[str, str], target: Target, launch: Launch) -> bool:
    """False if the target's Python is unknown. Raises BadInput if it would import anything else."""
    files = {name: digest for name, digest in members.items() if _import_name(name).isidentifier()}
    names = sorted({_import_name(name) for name in files})
    if target.package not in (None, *names):
        raise BadInput(
            f"{wheel} is not the target: it has no {target.package}.", "Check --artifact."
        )
    places = _places(names, target.program(launch), launch)
    if not places:
        return False
    for name in names:
        ours = {path: digest for path, digest in files.items() if _import_name(path) == name}
        if flaw := _difference(name, ours, [Path(place) for place in places[name] or ()]):
            raise BadInput(
                f"{wheel.name} is not what would run: {flaw}.",
                "Install that very wheel for the target, with `pip install --force-reinstall`.",
            )
    return True


def _import_name(member: str) -> str:
    """For what is no module, such as the wheel's own records, it is no identifier."""
    top, slash, _ = member.partition("/")
    return top if slash else top.partition(".")[0] if top.endswith(_CODE) else ""


def _difference(name: str, files: Mapping[str, str], places: Sequence[Path]) -> str | None:
    if not places:
        return f"{name} is not installed"
    for member, digest in files.items():
        found = [file for place in places if (file := place.parent / member).is_file()]
        if not found:
            return f"{member} is missing from {places[0].parent}"
        if hashlib.sha256(found[0].read_bytes()).hexdigest() != digest:
            return f"{found[0]} differs from the wheel's"
    if f"{name}/__init__.py" in files:  # a namespace package may hold other wheels' modules
        for file in places[0].rglob("*"):
            if file.suffix in _CODE and file.relative_to(places[0].parent).as_posix() not in files:
                return f"{file} is not in the wheel"
    return None


def _places(
    names: list[str], command: Sequence[str], launch: Launch
) -> dict[str, list[str] | None]:
    folder, env = Path(launch.folder), os.environ | launch.env
    if not command or (found := find_program(command[0], folder, env)) is None:
        return {}
    program = Path(found)
    if _PYTHON.fullmatch(program.name):
        script = next((word for word in command[1:] if word.endswith(".py")), None)
        first = str((folder / script).resolve().parent) if script else str(folder)
        python, first = found, "" if {"-P", "-I"}.intersection(command) else first
    elif _is_a_launcher(program := program.resolve()):
        python, first = find_program(str(program.with_name("python")), folder, env) or "", ""
    else:
        return {}
    env = {name: value for name, value in env.items() if name != "PYTHONSAFEPATH"}
    if not python:
        return {}
    ask = [python, "-c", _WHERE, first, *names]
    ran = run_to_end(ask, folder=folder, env=env, limit_s=launch.call_limit_s)
    try:
        return dict(json.loads(ran.last_words)) if ran.status == 0 else {}
    except ValueError:
        return {}


def _is_a_launcher(program: Path) -> bool:
    """One that pip made, beside its Python. On Windows the line is near the end."""
    if program.stat().st_size > 1 << 20:
        return False
    return re.search(rb"(?:^|\0)#![^\n]*python", program.read_bytes()) is not None
