"""Starts an AG-UI server on a port of its own. Each conversation with it is a `Tab`."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from turnproof import protocol
from turnproof.clients.ag_ui.file import ServerFile, load_file
from turnproof.clients.ag_ui.tab import Tab
from turnproof.clients.client import Client, Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.preset import filled
from turnproof.clients.project import start_in_project
from turnproof.hosts.port_host import PortHost, claim_a_port

_SHARE_FOR_THE_START = 3 / 4


class AgUiClient(Client):
    speaks, store = "ag-ui", "thread"
    preset: ServerFile
    frontend_tool: protocol.ShellTool | None

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        super().__init__(file, command)
        self.preset = load_file(file, is_a_draft=True)

    def start(self, setting: Setting) -> Facts:
        file, folder = self.preset, setting.folder
        self.frontend_tool = file.client_tool if setting.witness.client_tools else None
        with claim_a_port() as claim:
            port = str(claim.getsockname()[1])
            _, env, self.values = file.set_up(folder, setting.witness, setting.env, port=port)
            command = file.command_for(self.command, setting.witness, self.values)
            place = start_in_project(folder, command, env, setting.env)
            url = filled(file.url, self.values)
            self.host = self.server = PortHost(*place, setting.on_crash, url)
            self.server.wait_for_its_port(setting.limit_s * _SHARE_FOR_THE_START)
        return Facts(
            name=file.name or self.file.parent.name or "server",
            version=file.version,
            stop_is_a_message=file.cancel_url is not None,
            target_sees_overlapping_messages=False,
            hears_after_the_end=False,
            link_can_fail=True,
            asks=file.asks,
            client_tool=file.client_tool,
        )

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        return Tab(ledger, name or str(uuid4()), self)

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        for tab in conversations:
            assert isinstance(tab, Tab)
            tab.disconnect()
