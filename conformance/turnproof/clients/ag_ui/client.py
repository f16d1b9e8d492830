"""The client of an AG-UI server. Each conversation with it is a `Tab`."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from turnproof import protocol
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.clients.ag_ui.tab import Tab
from turnproof.clients.client import Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.server_client import ServerClient


class AgUiClient(ServerClient):
    speaks, store, kind_of_file = "ag-ui", "thread", AgUiFile
    preset: AgUiFile
    frontend_tool: protocol.ShellTool | None

    def start(self, setting: Setting) -> Facts:
        file = self.preset
        self.frontend_tool = file.client_tool if setting.witness.client_tools else None
        return replace(
            super().start(setting),
            stop_is_a_message=file.cancel_url is not None,
            link_can_fail=True,
            client_tool=file.client_tool,
        )

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        return Tab(ledger, name or str(uuid4()), self)

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        for tab in conversations:
            assert isinstance(tab, Tab)
            tab.disconnect()
