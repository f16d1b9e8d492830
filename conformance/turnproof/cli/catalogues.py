"""`--add-catalogue`, for every command that reads the catalogue."""

from pathlib import Path

import click

from turnproof.config import Config
from turnproof.journey.catalogue import add_folders

_KEY = "turnproof.catalogues"

option = click.option(
    "--add-catalogue",
    type=Path,
    multiple=True,
    metavar="DIR",
    help="A folder of your own rules, journeys and mutants.",
    expose_value=False,
    callback=lambda context, _, folders: context.meta.setdefault(_KEY, folders),
)


def use(config: Config, config_folder: Path) -> list[str]:
    """Adds the flag's folders, or else the config's. It returns the flags that repeat that."""
    given = click.get_current_context().meta.get(_KEY, ())
    add_folders(given or [config_folder / name for name in config.catalogues])
    return [word for folder in given for word in ("--add-catalogue", str(folder))]
