"""The client of an AG-UI server. Each conversation with it is a `AgUiTab`."""

from dataclasses import replace
from uuid import uuid4

from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.clients.ag_ui.tab import AgUiTab
from turnproof.clients.browser.client import BrowserClient
from turnproof.clients.client import Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger


class AgUiClient(BrowserClient):
    speaks, store, kind_of_file = "ag-ui", "thread", AgUiFile
    preset: AgUiFile

    def start(self, setting: Setting) -> Facts:
        return replace(super().start(setting), stop_is_a_message=self.preset.cancel_url is not None)

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        return AgUiTab(ledger, name or str(uuid4()), self, self.preset)
