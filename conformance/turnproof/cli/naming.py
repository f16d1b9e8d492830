"""The words that name a target in a printed command.

A config is found from the working folder, so a command that relied on one would test something
else when it is run from another folder.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from turnproof.base.config import Config
from turnproof.base.redaction import without_addressed_passwords
from turnproof.runner.target import path_from, plain_name
from turnproof_reports.text import shell_command


class Naming(NamedTuple):
    config: str | None = None
    target: str | None = None
    command: Sequence[str] = ()

    @classmethod
    def of_config(cls, config: Config, file: Path) -> "Naming":
        """With the file itself, if the target's paths would otherwise start somewhere else."""
        needs_file = config.command or file.parent != Path.cwd()
        name = config.target and plain_name(config.target)
        return cls(path_from(Path.cwd(), file) if needs_file else None, name, config.command)

    def line(self, subcommand: str, words: Iterable[str]) -> str:
        own = flags(config=self.config, target=self.target)
        end = ["--", *self.command] if self.command else []
        return shown_command([subcommand, *own, *words, *end])

    def template(self, subcommand: str, words: Iterable[str] = ()) -> str:
        """A line with `{flags}` where more can go."""
        return self.line(subcommand, [*words, "@FLAGS@"]).replace(
            shell_command(["@FLAGS@"]), "{flags}", 1
        )

    def is_the_target_of(self, config: Config) -> bool:
        """A printed command has no passwords, so those are not compared."""
        name = config.target and plain_name(config.target)
        return (self.target, shown_command(self.command)) == (name, shown_command(config.command))


def run_template(config: Config, file: Path | None) -> str | None:
    return Naming.of_config(config, file).template("run") if file and config.has_target else None


def shown_command(words: Iterable[str]) -> str:
    return shell_command(["turnproof", *map(without_addressed_passwords, words)])


def flags(**values: object) -> list[str]:
    given = [(f"--{name.replace('_', '-')}", str(value)) for name, value in values.items() if value]
    return [word for pair in given for word in pair]
