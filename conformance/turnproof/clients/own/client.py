"""The client of a server whose file names a class of the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from turnproof.base.errors import BadInput
from turnproof.clients.client import Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.own.api import Client
from turnproof.clients.own.conversation import OwnConversation
from turnproof.clients.own.users_class import has, load_class
from turnproof.clients.preset import NotEmpty
from turnproof.clients.server_client import ServerClient
from turnproof.clients.server_file import ServerFile


class OwnServerFile(ServerFile, kw_only=True):
    client: NotEmpty
    """The file with the user's class, and after a colon its name if it has several."""

    def users_class(self, path: Path) -> tuple[Path, type[Client]]:
        name, _, kind = self.client.partition(".py:")
        file = (path.parent / (f"{name}.py" if kind else name)).resolve()
        return file, load_class(file, kind)

    def check_its_own_keys(self, path: Path) -> None:
        file, kind = self.users_class(path)
        gates = [self.asks if tool.asks is None else tool.asks for tool in self.tools.values()]
        if any(gates or [self.asks]) and not has(kind, "answer"):
            raise BadInput(
                f"{file}: {kind.__name__} has no `answer`.",
                f"Give it one. If no tool asks for approval, put asks = false in {path.name}.",
            )


class OwnServerClient(ServerClient):
    speaks, store, kind_of_file = "server", "chat", OwnServerFile
    preset: OwnServerFile

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        super().__init__(file, command)
        self.class_file, self.users_class = self.preset.users_class(file)
        self.has_completed_a_turn = False
        self._conversations: list[OwnConversation] = []

    def start(self, setting: Setting) -> Facts:
        self.limit_s, has_a_stop = setting.limit_s, has(self.users_class, "stop")
        facts = super().start(setting)
        return replace(facts, stop_is_a_message=has_a_stop, target_withdraws_requests=has_a_stop)

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        self._conversations.append(made := OwnConversation(ledger, name or str(uuid4()), self))
        return made

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        for each in conversations:
            each.put_away()

    def end_its_tools(self) -> None:
        self.shut_down(self._conversations)
