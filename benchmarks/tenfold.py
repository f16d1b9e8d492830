"""Ten times the deltas, messages, screen output and cases, through each kind of target.

The targets are the reference's and the tests' stand-ins, which do little work of their own.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from commands import TURNPROOF
from rows import Row, in_turns

from turnproof.base.scratch import scratch_folder

MOST_GROWTH = 11
USUAL_SIZES = {"deltas": 5000, "messages": 20, "cases": 20}
AT_A_TERMINAL = {"lines": 1000, "cases": 3}  # each key is pressed as slowly as a person would
ROUNDS = int(os.environ.get("TURNPROOF_BENCH_ROUNDS", "3"))

_ROOT = Path(__file__).resolve().parent.parent
_CLIENT = _ROOT / "conformance/turnproof/targets/own_server/starter/turnproof_client.py.jinja"
_SERVERS = {
    "ag-ui": ("ag_ui_server.py", 'probe-tool = { name = "probe" }'),
    "ai-sdk": ("ai_sdk_server.py", 'probe-tool = { name = "pay" }'),
    "server": (
        "chat_server.py",
        'client = "client.py"\ntools.refund.arguments = { order_id = "ORD-{{n}}", amount = 5 }',
    ),
}


def targets_in(folder: Path) -> dict[str, list[str]]:
    """The flags that choose each kind."""
    (folder / "client.py").write_bytes(_CLIENT.read_bytes())
    for kind, (script, own_lines) in _SERVERS.items():
        command = ["{python}", str(_ROOT / "tests" / "adapters" / script), "{{port}}"]
        lines = [
            f"command = {json.dumps(command)}",
            'url = "http://127.0.0.1:{{port}}"',
            'env = { MODEL = "{{model_url}}", PAYMENTS = "{{service_url}}", HABITS = "" }',
            own_lines,
        ]
        (folder / f"{kind}.toml").write_text("\n".join(lines), "utf-8")
    return {
        "adapter": ["--target=reference", "--store=sqlite"],
        "acp": ["--target=reference-agent"],
        **{kind: [f"--target={kind}:{kind}.toml"] for kind in _SERVERS},
        "terminal": ["--target=terminal:workbench"],
    }


def flood(folder: Path, target: list[str], what: str, size: int) -> None:
    """A run that does not pass may be quick, and shows nothing, so it raises."""
    catalogue = f"--add-catalogue={Path(__file__).resolve().with_name('flood')}"
    command = [TURNPROOF, "run", "-n1", *target, catalogue, "--scenario=stop/flood"]
    env = os.environ | {"TURNPROOF_BENCH_FLOOD": what, "TURNPROOF_BENCH_SIZE": str(size)}
    subprocess.run(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)


def tenfold() -> Iterator[Row]:
    with scratch_folder() as folder:
        for kind, target in targets_in(folder).items():
            sizes = USUAL_SIZES | (AT_A_TERMINAL if kind == "terminal" else {})
            for what, size in sizes.items():
                runs = (partial(flood, folder, target, what, each) for each in (size, 10 * size))
                usual, large = in_turns(ROUNDS, *runs)
                measure = f"{kind}: {10 * size:,} {what}, beside {size:,}"
                yield Row(measure, large / 1000, usual / 1000, "s", MOST_GROWTH)
