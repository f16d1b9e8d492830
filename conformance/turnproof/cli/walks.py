"""What `explore` and `replay` share: the target that is walked, and how a walk is shown."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NoReturn

import msgspec

from turnproof.base.cache import cache_folder
from turnproof.base.errors import BadInput, Inconclusive
from turnproof.base.redaction import without_secrets
from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli.console import echo, say, show_block
from turnproof.cli.mutation import source_and_mutants
from turnproof.cli.options import Settings
from turnproof.hosts.launch import Launch
from turnproof.hosts.postgres.server import server_for
from turnproof.hosts.sealing import seal
from turnproof.runner.explorer.model import has_model, load_model
from turnproof.runner.explorer.walker import Playing, Walker
from turnproof.runner.mutants.definition import named
from turnproof.runner.mutants.patch import make_patch
from turnproof.runner.plan import default_stores, profiles_to_run
from turnproof.session.adapter import Adapter
from turnproof.session.recorder import RuleBroken
from turnproof_reports.evidence import Problem, Result, Selection
from turnproof_reports.prose import failure_lines, problem_lines


class Subject:
    """The target, or a mutant of it."""

    def __init__(self, settings: Settings) -> None:
        self.name, self._target, self._mutant = settings.target.label, settings.target, None
        if settings.mutant is not None:
            self._source, mutants = source_and_mutants(settings)
            [self._mutant] = named(mutants, [settings.mutant])
        elif settings.source or settings.folder or settings.build:
            raise BadInput("--source, --mutants and --build go with --mutant.", "Name a mutant.")

    @contextmanager
    def walker(self, selection: Selection) -> Iterator[Walker]:
        catalogue = load_catalogue()
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder())
            launch, broken = self._launch(stack), self._mutant.breaks if self._mutant else ()
            of_mutant = {catalogue.requirements[rule].profile for rule in broken}
            if launch.is_sealed:
                seal()
            adapter = stack.enter_context(closing(Adapter(launch)))
            wanted = set(selection.profiles) or of_mutant
            if launch.agent and wanted and wanted.isdisjoint(_profiles_of(adapter)):
                adapter = stack.enter_context(closing(Adapter(launch.of_its_agent())))
            identity = adapter.connection().identity
            self.name = f"{identity.name} {identity.version}"
            self.name += f" with {self._mutant.name}" if self._mutant else ""
            profiles = profiles_to_run(catalogue, identity, selection)
            profile = min(profiles, key=lambda p: (p not in of_mutant, not has_model(catalogue, p)))
            declared = {store.name: store.capabilities for store in identity.stores}
            if unknown := [store for store in selection.stores if store not in declared]:
                raise Inconclusive(
                    f"The target does not declare a store named {unknown[0]}.",
                    f"Its stores are: {', '.join(declared)}.",
                )
            stores = selection.stores or default_stores(identity)
            stack.enter_context(server_for(identity, stores, echo))
            if any(store.postgres and store.name in stores for store in identity.stores):
                adapter.close()  # it was started before the server had an address
            model = load_model(catalogue, profile)
            judged = {profile, *getattr(model, "builds_on", ())}.intersection(identity.profiles)
            yield Walker(
                model,
                {r.id: r for r in catalogue.requirements.values() if r.profile in judged},
                {store: declared[store] for store in stores},
                adapter,
                scratch,
                profile,
            )

    def examples_folder(self, walker: Walker) -> Path:
        """The version is no part of its name, so that a walk which failed is tried on the fix."""
        mutant = self._mutant and self._mutant.name
        name = walker.adapter.connection().identity.name
        key = repr((name, mutant, walker.profile, list(walker.stores)))
        return cache_folder() / "examples" / hashlib.sha256(key.encode()).hexdigest()[:16]

    def _launch(self, stack: ExitStack) -> Launch:
        if self._mutant is None:
            return self._target.prepare(echo)
        patch = make_patch(self._mutant, self._source.folder)
        return stack.enter_context(self._source.copy(patch.write_into))


def _profiles_of(adapter: Adapter) -> tuple[str, ...]:
    return adapter.connection().identity.profiles


def show_violation(played: Playing, name: str, again: str) -> None:
    broken, walk = played.ending, played.walk
    assert isinstance(broken, RuleBroken)
    leases = ", hard leases" if walk.hard_leases else ""
    quota = f", quota {walk.quota}" if walk.quota else ""
    has_a_story = played.failure and played.failure.story
    echo(
        "\nIn a new conversation:"
        if has_a_story
        else f"\nOn a new Goal (store {walk.store}{leases}{quota}):"
    )
    for number, move in enumerate(walk.steps, 1):
        verb, *fields = msgspec.to_builtins(move).items()
        words = ", ".join(name if value is True else f"{name}={value}" for name, value in fields)
        say(f"{number:4}  {verb[1]}({words})")
    result = Result(
        id=name,
        scenario="",
        store=walk.store,
        outcome="failed",
        violated=broken.rule_id,
        failure=played.failure,
        again=again,
    )
    text = load_catalogue().requirements[broken.rule_id].text
    show_block(failure_lines(result, {broken.rule_id: text}))
    if test := played.as_test:
        echo("\nAs a test of your own:\n")
        for line in test.splitlines():
            say(line)


def left_out(walker: Walker) -> list[str]:
    """For a pass: the moves and checks that do not apply to this target."""
    causes = {sort: cause for (_, sort), cause in sorted(walker.absent.items())}
    partly = sorted(walker.checks.keys() & walker.skipped.keys())
    return [
        *(
            f"  Left out: {sort}. {without_secrets(cause)}"
            for sort, cause in sorted(causes.items())
        ),
        *(f"  Checked in part: {rule}. {without_secrets(walker.skipped[rule])}" for rule in partly),
    ]


def end_inconclusive(title: str, error: Inconclusive) -> NoReturn:
    problem = without_secrets(Problem(error.cause, error.next_step))
    show_block(problem_lines(f"INCONCLUSIVE {title}", problem))
    sys.exit(error.exit_status)
