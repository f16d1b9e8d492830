"""What the config nearest to a test file says: its target, its catalogues and its baseline."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from turnproof.base.config import Config, find_config, read_config
from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import add_folders, added_folders, load_catalogue
from turnproof.runner.baseline import Baseline, load_baseline
from turnproof.runner.target import Target, plain_name, target_for


class Setup(NamedTuple):
    config: Config
    target: Target
    baseline: Baseline
    catalogues: list[Path]


def setup_for(test_folder: Path, config_file: object, target_name: object = None) -> Setup:
    """A target that is named takes the config's place. Its path starts at the test's folder."""
    config, folder = (
        (Config(), test_folder) if target_name else _config_for(test_folder, config_file)
    )
    add_folders(folder / name for name in config.catalogues)
    baseline = Baseline()
    if config.baseline is not None:
        baseline = load_baseline(folder / config.baseline, load_catalogue())
    name = str(target_name) if target_name else config.target
    target = target_for(name and plain_name(name), config.command, folder, config.timeout_scale)
    return Setup(config, replace(target, patience_s=config.patience), baseline, [*added_folders])


def _config_for(test_folder: Path, given: object) -> tuple[Config, Path]:
    """With its folder. There is no default target, since its pass would say nothing of theirs."""
    if given is None:
        config, file = find_config(test_folder)
    elif isinstance(given, str | Path):
        config = read_config(file := test_folder / given)
    else:
        raise BadInput(f"`config` is {given!r}, which is no path.", "Give a TOML file's path.")
    if file is None:
        raise BadInput(
            f"There is no turnproof.toml in {test_folder} or above it.",
            "Run `turnproof init`, or name a file as `config` in the class or in the test's mark.",
        )
    if not config.target and not config.command:
        raise BadInput(f"{file} names no target.", "Give it a `command` or a `target`.")
    return config, file.parent
