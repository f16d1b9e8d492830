"""`--add-catalogue`, for every command that reads the catalogue."""

from pathlib import Path

import click

from turnproof.base.config import Config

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


def given() -> tuple[Path, ...]:
    return tuple(click.get_current_context().meta.get(_KEY, ()))


def chosen(config: Config, config_file: Path | None) -> list[Path]:
    """The flag's folders, or else the config's."""
    configured = [config_file.parent / name for name in config.catalogues] if config_file else []
    return list(given()) or configured
