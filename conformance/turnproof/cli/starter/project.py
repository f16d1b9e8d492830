"""What a project's own files suggest: its kind of target, its language and its server's command."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from turnproof.runner.target import PYTHON, Starter

_MANIFESTS = ("package.json", "pyproject.toml", "requirements*.txt", "Pipfile")
_ENVIRONMENTS = (".venv/Scripts/python.exe", ".venv/bin/python", "venv/bin/python")
_IMPORT = re.compile(r"^\s*(?:from|import)\s+([\w.]+)", re.MULTILINE)
_ASGI_APP = re.compile(r"^(\w+)(?::.*)? = (?:FastAPI|Starlette|Litestar)\(", re.MULTILINE)
_MOST_FILES, _MOST_BYTES = 200, 1 << 20


def proposed_kind(starters: Mapping[str, Starter]) -> tuple[str, str] | None:
    """The kind of target that the working folder looks like, and the name that speaks for it."""
    manifests = "\n".join(_text_of(file) for pattern in _MANIFESTS for file in Path().glob(pattern))
    imports = [name for file in _python_files() for name in _IMPORT.findall(_text_of(file))]
    # The Python packages of a framework often have the protocol in the middle of their names.
    words = " ".join([manifests, *imports]).lower()
    for kind, starter in sorted(starters.items(), key=lambda pair: pair[1].is_a_last_resort):
        for sign in starter.signs:
            if re.search(rf"(?<![a-z0-9]){re.escape(sign)}(?![a-z0-9])", words):
                return kind, sign.strip('"')
    return None


def language_here() -> str:
    if _python_files() or not Path("package.json").exists():
        return "python"
    return (
        "typescript" if Path("tsconfig.json").exists() or any(Path().glob("*.ts")) else "javascript"
    )


def server_command(language: str) -> list[str]:
    """A first guess, for the user to correct."""
    if language != "python":
        if '"next"' in _text_of(Path("package.json")):
            return ["node", "node_modules/next/dist/bin/next", "start", "--port", "{{port}}"]
        return (
            ["node", "--import", "tsx", "app.ts"]
            if language == "typescript"
            else ["node", "app.mjs"]
        )
    apps = (
        f"{'.'.join(file.with_suffix('').parts)}:{name}"
        for file in _python_files()
        for name in _ASGI_APP.findall(_text_of(file))
    )
    python = next(filter(os.path.exists, _ENVIRONMENTS), PYTHON)
    return [python, "-m", "uvicorn", next(apps, "app:app"), "--port", "{{port}}"]


def _python_files() -> list[Path]:
    """Those at the top and one folder down, but for tests."""
    found = [*sorted(Path().glob("*.py")), *sorted(Path().glob("[!.]*/*.py"))]
    return [file for file in found if not any(p.startswith("test") for p in file.parts)][
        :_MOST_FILES
    ]


def _text_of(file: Path) -> str:
    is_fit = file.is_file() and file.stat().st_size < _MOST_BYTES
    return file.read_text("utf-8-sig", "replace") if is_fit else ""
