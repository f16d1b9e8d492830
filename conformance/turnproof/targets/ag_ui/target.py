"""A server that speaks AG-UI."""

from turnproof.clients.ag_ui.client import AgUiClient
from turnproof.clients.preset import PROFILES
from turnproof.runner.target import Starter
from turnproof.targets.server_target import ServerTarget


class AgUiServer(ServerTarget):
    usage, client = "ag-ui:FILE", AgUiClient
    starter = Starter(
        "turnproof.targets.ag_ui",
        {
            "python": ("ag-ui.toml", "turnproof_probe.py"),
            "typescript": ("ag-ui.toml", "turnproof-probe.ts"),
            "javascript": ("ag-ui.toml", "turnproof-probe.mjs"),
        },
        PROFILES,
        "Put your server's command in ag-ui.toml. `doctor` then proposes a table for each tool.",
        signs=("ag-ui", "ag_ui", "agui", "copilotkit"),
    )
