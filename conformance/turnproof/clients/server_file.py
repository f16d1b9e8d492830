"""The keys that every server's file has: those of a preset, and where the server listens."""

import re
from pathlib import Path
from typing import Annotated, Self

import msgspec

from turnproof.base.errors import BadInput
from turnproof.base.placeholders import filled, placeholders_in
from turnproof.base.redaction import secrets_in
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.clients.preset import Preset

_OWN_URL = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\]):\{\{port\}\}([/?][!-~]*)?", re.I)
_Short = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
_HeaderName = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+\Z")]
_HeaderValue = Annotated[str, msgspec.Meta(pattern=r"^[ -~]*\Z")]


class ServerFile(Preset, kw_only=True):
    url: str
    asks: bool = True
    headers: dict[_HeaderName, _HeaderValue] = {}  # noqa: RUF012
    other_servers: bool = False
    """An application's author has chosen its provider."""
    survives_restarts: bool = True
    """Its conversations go on after the server has been started again."""
    name: _Short | None = None
    version: _Short = "unknown"

    placeholders = (*Preset.placeholders, "port")

    @classmethod
    def load(cls, path: Path, *, is_a_draft: bool = False) -> Self:
        file = as_shape(read_toml(path), cls, path)
        if "port" not in file.check(path, is_a_draft=is_a_draft):
            raise BadInput(
                f"{path}: it does not tell the server its port, and several run at once.",
                'Put {{port}} in its command, or in its env, as in PORT = "{{port}}".',
            )
        usual = ["resume", "conversations"] if file.survives_restarts else ["conversations"]
        file.capabilities = tuple(dict.fromkeys([*usual, *file.capabilities]))
        check_url("url", file.url, ("port",), path)
        file.check_its_own_keys(path)
        return file

    def check_its_own_keys(self, path: Path) -> None:
        """Raises BadInput for a key that only this kind of server has."""

    def secrets(self) -> set[str]:
        return super().secrets() | secrets_in(self.headers.items())


def check_url(key: str, url: str, placeholders: tuple[str, ...], path: Path) -> None:
    placeholders_in([url], placeholders, path)
    if not _OWN_URL.fullmatch(filled(url, {name: f"{{{{{name}}}}}" for name in placeholders})):
        raise BadInput(
            f"{path}: its {key} is not that of the server that its command starts.",
            "Write it as http://127.0.0.1:{{port}}/ and the route, in ASCII with no space.",
        )
