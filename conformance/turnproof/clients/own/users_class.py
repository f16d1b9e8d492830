"""Loads the user's class, and puts each mistake in it down to its line."""

import inspect
import runpy
import sys
import traceback
from functools import cache
from pathlib import Path

from turnproof.base.errors import AdapterFault, BadInput
from turnproof.clients.own.api import Client
from turnproof_reports.text import shorten

_METHODS = ("begin", "connect", "send", "answer", "stop")
_THEIRS = "That is a mistake in your client class, and says nothing of the server."


@cache
def load_class(file: Path, name: str = "") -> type[Client]:
    """Without a name, the file must have one such class. It may import its neighbours."""
    if not file.is_file():
        raise BadInput(f"There is no file {file}.", "Name your client class's file in `client`.")
    sys.path.append(str(file.parent))
    try:
        names = runpy.run_path(str(file), run_name=f"turnproof_client_{file.stem}")
    except (Exception, SystemExit) as error:
        advice = "Correct it there. It runs in turnproof's Python, which needs what it imports."
        raise BadInput(f"{place_of(error, file)}: {words_of(error)}", advice) from None
    classes = {n: it for n, it in names.items() if inspect.isclass(it) and issubclass(it, Client)}
    found = [it for n, it in classes.items() if n == name or (not name and it is not Client)]
    found = [each for each in found if not any(each in other.__mro__[1:] for other in found)]
    if len(found) != 1:
        raise BadInput(
            f"{file} has {'several classes' if found else f'no class {name}'.strip()} "
            "derived from turnproof.server.Client.",
            f'Write one there, or name it, as in client = "{file.name}:MyClient".',
        )
    if not has(kind := found[0], "send"):
        raise BadInput(f"{file}: {kind.__name__} has no `send`.", "Give it one.")
    for method in (getattr(kind, each) for each in _METHODS):
        if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
            raise BadInput(
                f"{start_of(kind, method.__name__)}: `{method.__name__}` is async.",
                "Write it as a plain method. Each call has a thread of its own, and may block.",
            )
    return kind


def has(kind: type[Client], method: str) -> bool:
    return getattr(kind, method) is not getattr(Client, method)


def start_of(kind: type[Client], method: str) -> str:
    code = inspect.unwrap(getattr(kind, method)).__code__
    return f"{Path(code.co_filename).name}, line {code.co_firstlineno}"


def place_of(error: BaseException, file: Path) -> str:
    """The last line of the user's own that it came through."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{Path(error.filename).name}, line {error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if Path(each.filename).parent == file.parent]
    return f"{Path(own[-1].filename).name}, line {own[-1].lineno}" if own else file.name


def words_of(error: BaseException) -> str:
    return shorten(f"{type(error).__name__}: {error}", 400)


def mistake(place: str, what: str, advice: str = "") -> AdapterFault:
    """As a fault of an adapter, it leaves its case inconclusive wherever it shows."""
    return AdapterFault(f"{place}: {what}", f"{_THEIRS} {advice}".strip())
