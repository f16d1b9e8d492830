"""The file that describes an AG-UI server."""

from pathlib import Path
from typing import Any

import msgspec

from turnproof.base.errors import BadInput
from turnproof.clients.browser.client import BrowserFile
from turnproof.clients.preset import NotEmpty
from turnproof.clients.server_file import check_url


class AnswerForm(msgspec.Struct, forbid_unknown_fields=True):
    """The payloads of a resume entry."""

    allow: Any
    deny: Any
    calls: NotEmpty | None = None
    """Where one interrupt lists several calls, as a path with dots."""


class ContextEntry(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    value: str


class AgUiFile(BrowserFile, kw_only=True):
    answer: AnswerForm | None = None
    forwarded_props: dict[str, Any] = {}  # noqa: RUF012
    context: tuple[ContextEntry, ...] = ()
    state: dict[str, Any] = {}  # noqa: RUF012
    """That of a new thread."""
    names_parent_run: bool = False
    checks_order: bool = True

    def check_its_own_keys(self, path: Path) -> None:
        if self.cancel_url is not None:
            check_url("cancel-url", self.cancel_url, ("port", "thread_id", "run_id"), path)
        if (answer := self.answer) and answer.allow == answer.deny:
            raise BadInput(
                f"{path}: its allow is the same as its deny.", "Give each its own payload."
            )
