"""What the commands that start a target have in common."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from turnproof.base.config import (
    MAX_PATIENCE_S,
    MAX_TIMEOUT_SCALE,
    MAX_WORKERS,
    Config,
    find_config,
    read_config,
)
from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import add_folders, load_catalogue
from turnproof.cli import catalogues
from turnproof.cli.naming import Naming, flags
from turnproof.runner.baseline import Baseline, load_baseline
from turnproof.runner.binding.report import Binding
from turnproof.runner.machine import default_workers
from turnproof.runner.pin import check_pin
from turnproof.runner.plan import check_selection
from turnproof.runner.target import choices, plain_name, target_for
from turnproof_reports.evidence import Selection

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

EXIT_STATUS = {"passed": 0, "failed": 1, "inconclusive": 3}


class _TakesCommand(click.Command):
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


class _TargetOption(click.Option):
    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return (
            "--target T",
            f"{choices()} The default is the config's, or with no config reference.",
        )


def path_option(*names: str, kind: str = "DIR", says: str) -> Decorator:
    return click.option(*names, type=Path, metavar=kind, help=says)


SELECTING = (
    click.option("--profile", "profiles", multiple=True, metavar="P", help="Only this profile."),
    click.option("--store", "stores", multiple=True, metavar="S", help="Only this store."),
)
QUICK = click.option(
    "--quick", is_flag=True, help="Only a few cases for each rule. No gate takes such a run."
)
_PATIENCE = click.option(
    "--patience",
    type=click.FloatRange(0, MAX_PATIENCE_S),
    metavar="SECONDS",
    help="How long a long hold lasts. The default is 10.",
)
RUNNING = (
    _PATIENCE,
    path_option("--baseline", kind="FILE", says="A TOML file of known failures."),
    click.option(
        "-n",
        "--workers",
        type=click.IntRange(0, MAX_WORKERS),
        metavar="N",
        help="How many to run at once. The default goes by the cores, and is at most 8.",
    ),
    path_option("--artifact", kind="FILE", says="The file to be released, which is what runs."),
)
MUTATING = (
    path_option("--source", says="Your own runtime's source."),
    path_option("--mutants", "folder", says="Your own mutants."),
    click.option("--build", metavar="COMMAND", help="Run this in each copy of the source."),
)
WALKING = (
    _PATIENCE,
    click.option("--mutant", metavar="NAME", help="Walk a copy with this defect."),
)
_SCALE = click.FloatRange(0, MAX_TIMEOUT_SCALE, min_open=True)
_ADDRESSING = (
    path_option("--config", "config_file", kind="FILE", says="In place of the nearest config."),
    catalogues.option,
    click.option("--target", "name", cls=_TargetOption),
    click.option("--timeout-scale", type=_SCALE, metavar="FACTOR", help="Stretch all time limits."),
)


def target_command(name: str, *shared: Decorator) -> Decorator:
    """A command that starts a target. Its first argument is a Settings, with the shared flags."""

    def declare(command: Command) -> Command:
        @wraps(command)
        def with_settings(**given: Any) -> None:
            ours = {name: given.pop(name) for name in Settings.__annotations__.keys() & given}
            command(Settings(**ours), **given)

        for option in reversed((*_ADDRESSING, *shared)):
            option(with_settings)
        return click.command(name, cls=_TakesCommand)(with_settings)

    return declare


@dataclass
class Settings:
    """The flags that commands share, over the defaults from the config file."""

    name: str | None
    command: tuple[str, ...]
    timeout_scale: float | None
    config_file: Path | None
    profiles: Sequence[str] = ()
    stores: Sequence[str] = ()
    quick: bool = False
    baseline: Path | None = None
    workers: int | None = None
    artifact: Path | None = None
    source: Path | None = None
    folder: Path | None = None
    build: str | None = None
    mutant: str | None = None
    patience: float | None = None

    def __post_init__(self) -> None:
        if math.isnan(self.timeout_scale or 0):
            raise BadInput("--timeout-scale is not a number.", "Give a factor such as 2.")
        if math.isnan(self.patience or 0):
            raise BadInput("--patience is not a number.", "Give seconds, such as 30.")
        self.config, file = self._config_and_file()
        self.config_folder = file.parent if file else Path.cwd()
        if file is not None:
            click.echo(f"Using {file}", err=True)
        add_folders(catalogues.chosen(self.config, file))
        typed = Naming(
            str(self.config_file) if self.config_file else None,
            self.name and plain_name(self.name),
            self.command,
        )
        self._naming, folder = self._target_meant(typed, file)
        self._typed = typed
        scale = self.timeout_scale or self.config.timeout_scale
        is_a_draft = click.get_current_context().info_name == "doctor"
        _, name, command = self._naming
        target = target_for(name, command, folder, scale, is_a_draft=is_a_draft)
        patience_s = self.config.patience if self.patience is None else self.patience
        self.target = replace(target, patience_s=patience_s)

    def _config_and_file(self) -> tuple[Config, Path | None]:
        if (given := self.config_file) is None:
            return find_config(Path.cwd())
        if not given.is_file():
            advice = "Run the command in the folder where it was printed, or correct --config."
            raise BadInput(f"There is no config {given} in {Path.cwd()}.", advice)
        return read_config(given), given.parent.resolve() / given.name

    def _target_meant(self, typed: Naming, file: Path | None) -> tuple[Naming, Path]:
        """With the folder that its paths start from."""
        is_typed = typed.target is not None or bool(typed.command)
        if file is None:
            return typed if is_typed else Naming(target="reference"), Path.cwd()
        if is_typed and not (typed.config and typed.is_the_target_of(self.config)):
            return typed, Path.cwd()
        if not self.config.has_target:
            raise BadInput(
                f"{file} names no target.",
                "Give it a `target` or a `command`, or give --target. "
                "For turnproof's own runtime, that is --target reference.",
            )
        naming = Naming.of_config(self.config, file)
        return naming._replace(config=typed.config or naming.config), file.parent

    def selection(self, scenarios: Sequence[str] = ()) -> Selection:
        selection = Selection(
            profiles=_names(self.profiles or self.config.profiles),
            scenarios=_names(scenarios),
            stores=_names(self.stores or self.config.stores),
            quick=self.quick,
        )
        check_selection(load_catalogue(), selection)
        return selection

    def binding(self, pin: int | None = None) -> Binding:
        catalogue, path = load_catalogue(), self.path(self.baseline, self.config.baseline)
        check_pin(catalogue, pin := pin or self.config.catalogue_version)
        known = Baseline() if path is None else load_baseline(path, catalogue)
        mutating = flags(source=self.source, mutants=self.folder, build=self.build)
        verb = "mutants" if mutating else "run"
        again = self._naming.template(
            verb, [*self._shared(), *flags(baseline=self.baseline), *mutating]
        )
        return Binding(
            self.target, self.config_folder, self.own_command(), again, known, self.artifact, pin
        )

    @property
    def chosen_workers(self) -> int | None:
        return self.config.workers if self.workers is None else self.workers

    def worker_count(self, *, mostly_waiting: bool = False) -> int:
        chosen = self.chosen_workers
        return default_workers(mostly_waiting=mostly_waiting) if chosen is None else max(chosen, 1)

    def path(self, flag: Path | None, configured: str | None) -> Path | None:
        return flag if flag or configured is None else self.config_folder / configured

    def command_line(self, subcommand: str, *words: str) -> str:
        """A command that names the same target."""
        return self._naming.line(subcommand, [*self._shared(), *words])

    def own_command(self) -> str:
        """The command as it was typed, and its target if that was left to the config."""
        typed, meant = self._typed, self._naming
        left_out = Naming(
            None if typed.config else meant.config,
            None if typed.target else meant.target,
            () if typed.command else meant.command,
        )
        return left_out.line(sys.argv[1], sys.argv[2:])

    def _shared(self) -> list[str]:
        """The flags besides its name that decide what is tested, and how."""
        scale = self.timeout_scale and f"{self.timeout_scale:g}"
        words = [word for path in catalogues.given() for word in flags(add_catalogue=path)]
        patience = None if self.patience is None else f"{self.patience:g}"
        words += flags(timeout_scale=scale, patience=patience, mutant=self.mutant)
        if self.mutant:
            words += flags(source=self.source, mutants=self.folder, build=self.build)
        return words


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in given))
