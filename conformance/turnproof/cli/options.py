"""What the commands that start a target have in common."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from turnproof.catalogue.loading import add_folders, load_catalogue
from turnproof.cli import catalogues
from turnproof.config import MAX_TIMEOUT_SCALE, MAX_WORKERS, find_config
from turnproof.errors import BadInput
from turnproof.redaction import without_addressed_passwords
from turnproof.runner.baseline import Baseline, load_baseline
from turnproof.runner.binding import Binding
from turnproof.runner.host import default_workers
from turnproof.runner.pin import check_pin
from turnproof.runner.plan import check_selection
from turnproof.target import choices, plain_name, target_for
from turnproof_reports.evidence import Selection
from turnproof_reports.text import shell_command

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
        return "--target T", f"{choices()} The default is reference."


def path_option(*names: str, kind: str = "DIR", says: str) -> Decorator:
    return click.option(*names, type=Path, metavar=kind, help=says)


SELECTING = (
    click.option("--profile", "profiles", multiple=True, metavar="P", help="Only this profile."),
    click.option("--store", "stores", multiple=True, metavar="S", help="Only this store."),
)
RUNNING = (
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
WALKING = (click.option("--mutant", metavar="NAME", help="Walk a copy with this defect."),)
_SCALE = click.FloatRange(0, MAX_TIMEOUT_SCALE, min_open=True)
_ADDRESSING = (
    catalogues.option,
    click.option("--target", "name", cls=_TargetOption),
    click.option("--timeout-scale", type=_SCALE, metavar="FACTOR", help="Stretch all time limits."),
)


def target_command(name: str, *shared: Decorator) -> Decorator:
    """A command that starts a target. Its first argument is a Settings, with the shared flags."""

    def declare(command: Command) -> Command:
        @wraps(command)
        def with_settings(**flags: Any) -> None:
            ours = {name: flags.pop(name) for name in Settings.__annotations__.keys() & flags}
            command(Settings(**ours), **flags)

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
    profiles: Sequence[str] = ()
    stores: Sequence[str] = ()
    baseline: Path | None = None
    workers: int | None = None
    artifact: Path | None = None
    source: Path | None = None
    folder: Path | None = None
    build: str | None = None
    mutant: str | None = None

    def __post_init__(self) -> None:
        if math.isnan(self.timeout_scale or 0):
            raise BadInput("--timeout-scale is not a number.", "Give a factor such as 2.")
        self.config, file = find_config(Path.cwd())
        self.config_folder = file.parent if file else Path.cwd()
        if file is not None:
            click.echo(f"Using {file}", err=True)
        add_folders(catalogues.chosen(self.config, file))
        self.name = self.name and plain_name(self.name)
        name, command, folder = self.name, self.command, Path.cwd()
        if name is None and not command:
            name, command, folder = self.config.target, self.config.command, self.config_folder
        scale = self.timeout_scale or self.config.timeout_scale
        is_a_draft = click.get_current_context().info_name == "doctor"
        name = name and plain_name(name)
        self.target = target_for(name, command, folder, scale, is_a_draft=is_a_draft)

    def selection(self, scenarios: Sequence[str] = ()) -> Selection:
        selection = Selection(
            profiles=_names(self.profiles or self.config.profiles),
            scenarios=_names(scenarios),
            stores=_names(self.stores or self.config.stores),
        )
        check_selection(load_catalogue(), selection)
        return selection

    def binding(self, pin: int | None = None) -> Binding:
        catalogue, path = load_catalogue(), self.path(self.baseline, self.config.baseline)
        check_pin(catalogue, pin := pin or self.config.catalogue_version)
        known = Baseline() if path is None else load_baseline(path, catalogue)
        mutating = _flags(source=self.source, mutants=self.folder, build=self.build)
        verb = "mutants" if mutating else "run"
        again = self.command_line(verb, *_flags(baseline=self.baseline), *mutating, "FLAGS")
        again = again.replace(" FLAGS", " {flags}", 1)
        return Binding(self.target, typed_command(), again, known, self.artifact, pin)

    @property
    def chosen_workers(self) -> int | None:
        return self.config.workers if self.workers is None else self.workers

    def worker_count(self, *, mostly_waiting: bool = False) -> int:
        chosen = self.chosen_workers
        return default_workers(mostly_waiting=mostly_waiting) if chosen is None else max(chosen, 1)

    def path(self, flag: Path | None, configured: str | None) -> Path | None:
        return flag if flag or configured is None else self.config_folder / configured

    def command_line(self, subcommand: str, *flags: str) -> str:
        """A command that addresses the same target."""
        scale = self.timeout_scale and f"{self.timeout_scale:g}"
        words = ["turnproof", subcommand]
        words += [word for path in catalogues.given() for word in _flags(add_catalogue=path)]
        words += _flags(target=self.name, timeout_scale=scale, mutant=self.mutant)
        if self.mutant:
            words += _flags(source=self.source, mutants=self.folder, build=self.build)
        words += [*flags, *(("--", *self.command) if self.command else ())]
        return shell_command(map(without_addressed_passwords, words))


def typed_command() -> str:
    return shell_command(["turnproof", *map(without_addressed_passwords, sys.argv[1:])])


def _flags(**values: object) -> list[str]:
    given = [(f"--{name.replace('_', '-')}", str(value)) for name, value in values.items() if value]
    return [word for pair in given for word in pair]


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in given))
