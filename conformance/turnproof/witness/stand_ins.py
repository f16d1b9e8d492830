"""The model, the agent and the tools of one case."""

from contextlib import ExitStack
from functools import cached_property
from threading import Event

from turnproof.wire.messages import ShellTool
from turnproof.witness.agents import Agents
from turnproof.witness.mcp import McpServer
from turnproof.witness.model import ModelAddress, ScriptedModel
from turnproof.witness.probes import Probes
from turnproof.witness.tools import Tools


class StandIns:
    def __init__(
        self,
        shell_tool: ShellTool | None = None,
        news: Event | None = None,
        address: ModelAddress | None = None,
    ) -> None:
        self.news = news or Event()
        self.model = ScriptedModel(self.news, shell_tool, address)
        self.agents = Agents(self.news, self.model.url, self.model.address.recording)
        self.tools = Tools(self.news, self.model.address.recording)
        self._on_demand = ExitStack()

    @cached_property
    def probes(self) -> Probes:
        self._on_demand.callback((made := Probes(self.news, self.tools.by_name)).close)
        return made

    @cached_property
    def mcp(self) -> McpServer:
        self._on_demand.callback((made := McpServer(self.news, self.tools.by_name)).close)
        return made

    def close(self) -> None:
        """Every program of the witness exits when its connection closes."""
        for part in (self._on_demand, self.tools, self.agents, self.model):
            part.close()
