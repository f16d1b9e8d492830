"""Small programs that Python and Node load before the target's own code.

They close what a copy of the project and a dead proxy leave open. They stop accidents, and are no
sandbox: a program can undo them, and one in another language never loads them.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

_HERE, _ORDERS = Path(__file__).parent, "TURNPROOF_GUARD"


def guarded(env: Mapping[str, str], **orders: object) -> dict[str, str]:
    """The environment with both guards in it, and these orders beside any that they have."""
    if _ORDERS in env:
        return {**env, _ORDERS: json.dumps(json.loads(env[_ORDERS]) | orders)}
    script = json.dumps((_HERE / "guard.cjs").as_posix(), ensure_ascii=False)
    python_path = filter(None, [str(_HERE / "python"), env.get("PYTHONPATH")])
    return {
        **env,
        _ORDERS: json.dumps(orders),
        "NODE_OPTIONS": f"--require {script} {env.get('NODE_OPTIONS', '')}".strip(),
        "PYTHONPATH": os.pathsep.join(python_path),
    }
