"""What every client of a server does: it starts that on a port of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from turnproof.base.placeholders import filled
from turnproof.clients.client import Client, Facts, Setting
from turnproof.clients.project import start_in_project
from turnproof.clients.server_file import ServerFile
from turnproof.hosts.port_host import PortHost, claim_a_port

_SHARE_FOR_THE_START = 3 / 4


class ServerClient(Client):
    kind_of_file: ClassVar[type[ServerFile]]
    preset: ServerFile
    server: PortHost
    """As it is now. After a restart it has another port."""

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        super().__init__(file, command)
        self.preset = self.kind_of_file.load(file, is_a_draft=True)

    @property
    def url(self) -> str:
        return filled(self.preset.url, self.values)

    def start(self, setting: Setting) -> Facts:
        """Gives the facts of a server that is stopped by a hang-up, and has no stream to spare."""
        file, folder = self.preset, setting.folder
        with claim_a_port() as claim:
            port = str(claim.getsockname()[1])
            _, env, self.values = file.set_up(folder, setting.witness, setting.env, port=port)
            command = file.command_for(self.command, setting.witness, self.values)
            command, project, env = start_in_project(folder, command, env, setting.env)
            self.place = project, env
            self.host = self.server = PortHost(command, project, env, setting.on_crash, self.url)
            self.server.wait_for_its_port(setting.limit_s * _SHARE_FOR_THE_START)
        return Facts(
            name=file.name or self.file.parent.name or "server",
            version=file.version,
            stop_is_a_message=False,
            target_sees_overlapping_messages=False,
            hears_after_the_end=False,
            asks=file.asks,
        )
