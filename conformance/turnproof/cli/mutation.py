"""The flags that say whose source is mutated, and with which mutants."""

import shlex
import sys
from pathlib import Path

import click

from turnproof.cli.options import Command, Settings
from turnproof.errors import BadInput
from turnproof.journey.catalogue import load_catalogue
from turnproof.mutants.definition import Mutant, load_mutants, mutant_folders
from turnproof.mutants.source import Source

_HOW = "Give --source DIR, --mutants DIR and your adapter as `-- COMMAND`, or none of them."


def mutation_options(command: Command) -> Command:
    for option in (
        click.option("--build", metavar="COMMAND", help="Run this in each copy of the source."),
        click.option("--mutants", "folder", type=Path, metavar="DIR", help="Your own mutants."),
        click.option("--source", type=Path, metavar="DIR", help="Your own runtime's source."),
    ):
        command = option(command)
    return command


def source_and_mutants(
    settings: Settings, source: Path | None, folder: Path | None, build: str | None
) -> tuple[Source, list[Mutant]]:
    target, configured, catalogue = settings.target, settings.config.mutants, load_catalogue()
    if target.kind in ("loopx", "acp"):
        raise BadInput(f"The target {target.label} has no source to mutate.", _HOW)
    launch = target.prepare(click.echo)
    if not target.command:
        if source or build:
            raise BadInput("--source and --build are for your own adapter.", _HOW)
        folders = [folder] if folder else mutant_folders(catalogue.folders)
        return Source.of_reference(launch), load_mutants(folders, catalogue)

    source, folder = (
        settings.path(source, configured.source),
        settings.path(folder, configured.folder),
    )
    folders = [*filter(None, [folder]), *mutant_folders(catalogue.folders[1:])]
    if source is None or not folders:
        raise BadInput("turnproof's own mutants fit only the reference's source.", _HOW)
    own = Source(source.absolute(), launch, configured.build if build is None else _words(build))
    own.check()
    return own, load_mutants(dict.fromkeys(path.resolve() for path in folders), catalogue)


def _words(line: str) -> tuple[str, ...]:
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""  # a backslash is part of a path
    try:
        words = tuple(reader)
    except ValueError as error:
        raise BadInput(f"Cannot read --build: {error}.", "Check its quotes.") from None
    if {"&&", "||", "|", ";"}.intersection(words):
        raise BadInput("--build is one command, with no shell.", "Put the steps in a script.")
    return words
