"""The file that describes a server: a preset, with the server's URL."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from turnproof.base.errors import BadInput
from turnproof.base.redaction import secrets_in
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.clients.preset import NotEmpty, Preset, TypedProbeTool, filled, placeholders_in

_OWN_URL = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):\{\{port\}\}([/?][!-~]*)?", re.I)
_Short = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
_HeaderName = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+\Z")]
_HeaderValue = Annotated[str, msgspec.Meta(pattern=r"^[ -~]*\Z")]


class AnswerForm(msgspec.Struct, forbid_unknown_fields=True):
    """The payloads of a resume entry."""

    allow: Any
    deny: Any
    calls: NotEmpty | None = None
    """Where one interrupt lists several calls, as a path with dots."""


class ContextEntry(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    value: str


class ServerFile(Preset, kw_only=True):
    url: str
    cancel_url: str | None = None
    answer: AnswerForm | None = None
    asks: bool = True
    headers: dict[_HeaderName, _HeaderValue] = {}  # noqa: RUF012
    forwarded_props: dict[str, Any] = {}  # noqa: RUF012
    context: tuple[ContextEntry, ...] = ()
    state: dict[str, Any] = {}  # noqa: RUF012
    """That of a new thread."""
    client_tool: TypedProbeTool | None = None
    """A frontend tool. The client offers it, and runs it as a probe."""
    other_servers: bool = False
    """An application's author has chosen its provider."""
    names_parent_run: bool = False
    checks_order: bool = True
    name: _Short | None = None
    version: _Short = "unknown"

    placeholders = (*Preset.placeholders, "port")

    def implied(self) -> dict[str, tuple[object, str]]:
        example = 'client-tool = { name = "browse" }'
        return super().implied() | {"client-tools": (self.client_tool, example)}

    def secrets(self) -> set[str]:
        return super().secrets() | secrets_in(self.headers.items())


def load_file(path: Path, *, is_a_draft: bool = False) -> ServerFile:
    file = as_shape(read_toml(path), ServerFile, path)
    if "port" not in file.check(path, is_a_draft=is_a_draft):
        raise BadInput(
            f"{path}: it does not tell the server its port, and several run at once.",
            'Put {{port}} in its command, or in its env, as in PORT = "{{port}}".',
        )
    file.capabilities = tuple(dict.fromkeys(["resume", "conversations", *file.capabilities]))
    _check_url("url", file.url, ("port",), path)
    if file.cancel_url is not None:
        _check_url("cancel-url", file.cancel_url, ("port", "thread_id", "run_id"), path)
    if (answer := file.answer) and answer.allow == answer.deny:
        raise BadInput(f"{path}: its allow is the same as its deny.", "Give each its own payload.")
    return file


def _check_url(key: str, url: str, placeholders: tuple[str, ...], path: Path) -> None:
    placeholders_in([url], placeholders, path)
    if not _OWN_URL.fullmatch(filled(url, {name: f"{{{{{name}}}}}" for name in placeholders})):
        raise BadInput(
            f"{path}: its {key} is not that of the server that its command starts.",
            "Write it as http://127.0.0.1:{{port}}/ and the route, in ASCII with no space.",
        )
