"""Where turnproof keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    chosen = os.environ.get("TURNPROOF_CACHE_DIR")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("turnproof", False)
