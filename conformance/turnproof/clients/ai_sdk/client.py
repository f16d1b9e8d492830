"""The client of a chat route. Each conversation with it is a `ChatTab`."""

from dataclasses import replace
from uuid import uuid4

from turnproof.clients.ai_sdk.file import AiSdkFile
from turnproof.clients.ai_sdk.tab import ChatTab
from turnproof.clients.browser.client import BrowserClient
from turnproof.clients.client import Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger


class AiSdkClient(BrowserClient):
    speaks, store, kind_of_file = "ai-sdk", "chat", AiSdkFile
    preset: AiSdkFile

    def start(self, setting: Setting) -> Facts:
        facts, has_a_route = super().start(setting), self.preset.cancel_url is not None
        return replace(facts, stop_is_a_message=has_a_route, stop_is_confirmed=False)

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        return ChatTab(ledger, name or str(uuid4()), self, self.preset)
