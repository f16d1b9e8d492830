"""The flags that say whose source is mutated, and with which mutants."""

import shlex
import sys

import click

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli.options import Settings
from turnproof.runner.mutants.definition import Mutant, load_mutants, mutant_folders
from turnproof.runner.mutants.source import Source

_HOW = "Give --source DIR, --mutants DIR and your adapter as `-- COMMAND`, or none of them."


def source_and_mutants(settings: Settings) -> tuple[Source, list[Mutant]]:
    source, folder, build = settings.source, settings.folder, settings.build
    target, configured, catalogue = settings.target, settings.config.mutants, load_catalogue()
    if target.source is None:
        raise BadInput(f"The target {target.label} has no source to mutate.", _HOW)
    launch = target.prepare(click.echo)
    if target.source == "package":
        if source or build:
            raise BadInput("--source and --build are for your own adapter.", _HOW)
        is_ours = type(target).__module__.startswith("turnproof.")  # ours fit no other source
        folders = [folder] if folder else mutant_folders(catalogue.folders[0 if is_ours else 1 :])
        return Source.of_package(str(target.package), launch), load_mutants(folders, catalogue)

    source = settings.path(source, configured.source)
    folder = settings.path(folder, configured.folder)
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
