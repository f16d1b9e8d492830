"""Which stores there are, and which one a folder holds."""

from importlib import import_module
from pathlib import Path

from turnproof_ref.stores.port import Store

STATE_FOLDER = ".turnproof-ref"
STATE_FILES = {"markdown": "markdown.json", "file": "file.json", "sqlite": "goal.sqlite3"}


def store_in(folder: Path) -> str | None:
    state = folder / STATE_FOLDER
    return next((name for name, file in STATE_FILES.items() if (state / file).exists()), None)


def open_store(folder: Path, name: str) -> Store:
    # Imported by name, since every import is paid for on each command.
    module = import_module(f"turnproof_ref.stores.{name}")
    store: Store = getattr(module, f"{name.capitalize()}Store")(
        folder / STATE_FOLDER / STATE_FILES[name]
    )
    return store
