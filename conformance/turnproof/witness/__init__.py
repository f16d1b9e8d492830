"""Sees a Turn from outside the target: its model, its agent and its tools, all on loopback."""

from turnproof.protocol import ShellTool
from turnproof.witness.agents import Agents
from turnproof.witness.listener import News
from turnproof.witness.model import Model
from turnproof.witness.tools import Tools


class Witness:
    def __init__(self, shell_tool: ShellTool | None = None) -> None:
        self.news = News()
        self.model = Model(self.news, shell_tool)
        self.agents = Agents(self.news, self.model.url)
        self.tools = Tools(self.news)

    def close(self) -> None:
        """Every program of the witness exits when its connection closes."""
        for part in (self.tools, self.agents, self.model):
            part.close()
