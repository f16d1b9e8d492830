"""The client of a server whose conversations are each a `BrowserTab`, and the keys of its file."""

from collections.abc import Sequence
from dataclasses import replace

from turnproof import protocol
from turnproof.clients.browser.tab import BrowserTab
from turnproof.clients.client import Conversation, Facts, Setting
from turnproof.clients.preset import TypedProbeTool
from turnproof.clients.server_client import ServerClient
from turnproof.clients.server_file import ServerFile


class BrowserFile(ServerFile, kw_only=True):
    cancel_url: str | None = None
    """The route that Stop calls, if it does more than hang up."""
    client_tool: TypedProbeTool | None = None
    """A frontend tool, which the client runs as a probe."""

    def implied(self) -> dict[str, tuple[object, str]]:
        example = 'client-tool = { name = "browse" }'
        return super().implied() | {"client-tools": (self.client_tool, example)}


class BrowserClient(ServerClient):
    preset: BrowserFile
    frontend_tool: protocol.ShellTool | None

    def start(self, setting: Setting) -> Facts:
        tool = self.preset.client_tool
        self.frontend_tool = tool if setting.witness.client_tools else None
        return replace(super().start(setting), link_can_fail=True, client_tool=tool)

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        for tab in conversations:
            assert isinstance(tab, BrowserTab)
            tab.disconnect()
