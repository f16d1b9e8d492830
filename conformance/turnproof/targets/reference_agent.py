"""The reference's own coding agent, which is an ACP agent with a preset like any other.

Run as a module it is an adapter for that agent, on which the starter's adapters fall back.
"""

import sys
from pathlib import Path

from turnproof.clients.acp.preset import load_preset
from turnproof.hosts.launch import CLIENT_COMMAND_WORDS, Launch
from turnproof.runner.target import Target
from turnproof.targets.acp.target import AcpAgent
from turnproof.targets.sealed import client_command

PRESET = Path(__file__).with_name("reference-agent.toml")


def agent_command() -> list[str]:
    return client_command(
        AcpAgent.client, PRESET, [sys.executable, *load_preset(PRESET).command[1:]]
    )


class ReferenceAgent(AcpAgent):
    usage = "reference-agent"
    package, source = "turnproof_ref", "package"
    call_limit_s, starter = Target.call_limit_s, None
    check, _file = Target.check, PRESET

    def _project_for(self, launch: Launch) -> None:
        return None


if __name__ == "__main__":
    from turnproof.clients.serving import serve_client

    serve_client(agent_command()[CLIENT_COMMAND_WORDS:])
