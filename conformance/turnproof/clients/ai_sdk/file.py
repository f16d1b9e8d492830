"""The file that describes a chat route of the AI SDK."""

from pathlib import Path
from typing import Any, Literal

from turnproof.base.errors import BadInput
from turnproof.clients.browser.client import BrowserFile
from turnproof.clients.server_file import check_url


class AiSdkFile(BrowserFile, kw_only=True):
    body: dict[str, Any] = {}  # noqa: RUF012
    """More fields for each request."""
    sends: Literal["all-messages", "last-message"] = "all-messages"
    resume_url: str | None = None
    resume_is_replay: bool = True
    """A resumed stream begins again, and does not only bring the rest."""
    sends_after_tools: bool | None = None
    """It sends again once every call has a result. By default only with a `client_tool`."""

    def check_its_own_keys(self, path: Path) -> None:
        for key, url in (("cancel-url", self.cancel_url), ("resume-url", self.resume_url)):
            if url is not None:
                check_url(key, url, ("port", "chat_id"), path)
        if self.usage:
            raise BadInput(f"{path}: the AI SDK's stream has no field for usage.", "Take it out.")
        if self.sends_after_tools is None:
            self.sends_after_tools = self.client_tool is not None
        elif self.client_tool and not self.sends_after_tools:
            raise BadInput(
                f"{path}: the results of its client-tool would never be sent.",
                "Take out sends-after-tools = false, or the client-tool.",
            )
