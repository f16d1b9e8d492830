"""What the commands that start a target have in common."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from turnproof.binding.subject import Binding
from turnproof.cli import catalogues
from turnproof.config import MAX_TIMEOUT_SCALE, MAX_WORKERS, Config, find_config
from turnproof.errors import BadInput
from turnproof.journey.catalogue import add_folders, load_catalogue
from turnproof.postgres.passwords import without_addressed_passwords
from turnproof.runner.baseline import Baseline, load_baseline
from turnproof.runner.host import default_workers
from turnproof.runner.plan import check_selection
from turnproof.targets import Target, plain_name
from turnproof_reports.evidence import Selection
from turnproof_reports.text import shell_command

Command = Callable[..., Any]

EXIT_STATUS = {"passed": 0, "failed": 1, "inconclusive": 3}


class TakesCommand(click.Command):
    """Has a COMMAND after `--`. A stray word before it is a mistake, and must not be run."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any("\ud800" <= letter <= "\udfff" for letter in "".join([*args, str(Path.cwd())])):
            ctx.fail("An argument or the working folder's name is not valid UTF-8. Rename it.")
        cut = args.index("--") if "--" in args else len(args)
        if cut == len(args) - 1:
            ctx.fail("There is no command after `--`.")
        command = tuple(args[cut + 1 :])
        ctx.allow_extra_args = True
        if stray := super().parse_args(ctx, args[:cut]):
            ctx.fail(f"Unexpected argument '{stray[0]}'. An adapter's command goes after `--`.")
        ctx.params["command"] = command
        return []

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND ...]"]


artifact_option = click.option(
    "--artifact", type=Path, metavar="FILE", help="The file to be released, which is what runs."
)


def target_options(command: Command) -> Command:
    command = catalogues.option(command)
    command = click.option(
        "--timeout-scale",
        type=click.FloatRange(0, MAX_TIMEOUT_SCALE, min_open=True),
        metavar="FACTOR",
        help="Stretch every time limit.",
    )(command)
    return click.option(
        "--target",
        metavar="T",
        help="reference (the default), reference-cli, loopx==VERSION, loopx with -- PATH, or "
        "acp:PRESET. Leave it out to test your own adapter with -- COMMAND.",
    )(command)


def selection_options(command: Command) -> Command:
    stores = click.option("--store", "stores", multiple=True, metavar="S", help="Only this store.")
    profiles = click.option(
        "--profile", "profiles", multiple=True, metavar="P", help="Only this profile."
    )
    return profiles(stores(command))


def runner_options(command: Command) -> Command:
    command = click.option(
        "-n",
        "--workers",
        type=click.IntRange(0, MAX_WORKERS),
        metavar="N",
        help="How many to run at once. The default is one for each core, up to 8.",
    )(command)
    return click.option(
        "--baseline", type=Path, metavar="FILE", help="A TOML file of known failures."
    )(command)


@dataclass(frozen=True)
class Settings:
    """The flags that name a target, over the defaults from the config file."""

    target: Target
    config: Config
    config_folder: Path
    _flags: tuple[str, ...]
    _command: tuple[str, ...]

    @classmethod
    def of(cls, target: str | None, command: tuple[str, ...], scale: float | None) -> "Settings":
        if scale is not None and math.isnan(scale):
            raise BadInput("--timeout-scale is not a number.", "Give a factor such as 2.")
        config, file = find_config(Path.cwd())
        config_folder = file.parent if file else Path.cwd()
        if file is not None:
            click.echo(f"Using {file}", err=True)
        chosen = (
            (target, command, Path.cwd())
            if target is not None or command
            else (config.target, config.command, config_folder)
        )
        add_folders(catalogues.chosen(config, file))
        name = None if chosen[0] is None else plain_name(chosen[0])
        flags = (
            *(word for path in catalogues.given() for word in ("--add-catalogue", str(path))),
            *(("--target", name) if name and target is not None else ()),
            *(("--timeout-scale", f"{scale:g}") if scale else ()),
        )
        resolved = Target(name, *chosen[1:], timeout_scale=scale or config.timeout_scale)
        return cls(resolved, config, config_folder, flags, command)

    def selection(
        self, profiles: Sequence[str], stores: Sequence[str], scenarios: Sequence[str] = ()
    ) -> Selection:
        selection = Selection(
            profiles=_names(profiles or self.config.profiles),
            scenarios=_names(scenarios),
            stores=_names(stores or self.config.stores),
        )
        check_selection(load_catalogue(), selection)
        return selection

    def binding(
        self, baseline: Path | None, artifact: Path | None, pin: int | None = None
    ) -> Binding:
        catalogue, path = load_catalogue(), self.path(baseline, self.config.baseline)
        if ((pin := pin or self.config.catalogue_version) or 0) > catalogue.version:
            raise BadInput(
                f"Version {pin} of the catalogue is pinned, and this one is {catalogue.version}.",
                "Upgrade turnproof.",
            )
        known = Baseline() if path is None else load_baseline(path, catalogue)
        again = self.command_line("run", *["--baseline", str(baseline)] * bool(baseline), "FLAGS")
        return Binding(self.target, again.replace(" FLAGS", " {flags}", 1), known, artifact, pin)

    def workers(self, flag: int | None) -> int:
        chosen = self.config.workers if flag is None else flag
        return default_workers() if chosen is None else max(chosen, 1)

    def path(self, flag: Path | None, configured: str | None) -> Path | None:
        return flag if flag or configured is None else self.config_folder / configured

    def command_line(self, subcommand: str, *flags: str) -> str:
        """A command that addresses the same target."""
        adapter = ("--", *self._command) if self._command else ()
        words = ["turnproof", subcommand, *self._flags, *flags, *adapter]
        return shell_command(map(without_addressed_passwords, words))


def typed_command() -> str:
    return shell_command(["turnproof", *map(without_addressed_passwords, sys.argv[1:])])


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in given))
