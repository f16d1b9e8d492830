"""The explorer on a seeded sample of the named mutants: kills, steps and calls to the target.

To measure another commit, put its four source folders on PYTHONPATH.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from math import inf
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest import mock

from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import python_module
from turnproof.runner.explorer.model import load_model
from turnproof.runner.explorer.search import Search
from turnproof.runner.explorer.shrink import shrunk
from turnproof.runner.explorer.walker import Playing, Walker
from turnproof.runner.mutants.definition import load_mutants, named
from turnproof.runner.mutants.patch import make_patch
from turnproof.runner.mutants.source import Source
from turnproof.session.adapter import Adapter
from turnproof.session.recorder import RuleBroken

# The first of each profile's mutants after `Random(0).shuffle`, by name so that new ones move none.
SAMPLE = {
    "monitor": (
        "reminder-acts-as-gate", "guard-ignores-choice", "retry-ignores-finding",
        "settled-turn-runs-on", "restore-grants-execution", "deferred-primary-admits-poll",
        "blocked-monitor-runs", "settled-deferred-primary-allows-poll", "anyone-edits",
        "wait-never-ends",
    ),
    "interactive": (
        "snapshot-omits-live-turn", "stop-settles-at-once", "prompt-before-admission",
        "retry-compared-by-prefix",
    ),
    "intent": (
        "gate-lowers-the-correction", "approve-ignores-hash", "replace-keeps-the-old-item",
        "old-artifact-accepted",
    ),
    "durability": ("history-filed-after-commit", "leftover-log-deleted"),
}  # fmt: skip
CALLS = {"monitor": 3000, "interactive": 1000, "intent": 2000, "durability": 500}
"""For the search, and again for each shrinker. No walk starts once they are spent."""
CATALOGUE = load_catalogue()


class Spent(KeyboardInterrupt):
    pass


class Played(NamedTuple):
    calls: int
    """A wait counts as one call, however often it polls."""
    playing: Playing


class Stage(NamedTuple):
    """What the search or a shrinker spent, and the shortest walk that broke a rule."""

    calls: int
    best: Playing | None

    @classmethod
    def of(cls, log: list[Played], start: Playing | None = None) -> "Stage":
        broken = [it for _, it in log if isinstance(it.ending, RuleBroken)]
        candidates = reversed([start, *broken] if start else broken)
        best = min(candidates, key=lambda it: len(it.walk.steps), default=None)
        return cls(sum(played.calls for played in log), best)

    @property
    def steps(self) -> int:
        return len(self.best.walk.steps) if self.best else 0


def split(log: list[Played]) -> tuple[list[Played], list[Played]]:
    """After the first walk that broke a rule."""
    ends = (n for n, (_, it) in enumerate(log, 1) if isinstance(it.ending, RuleBroken))
    end = next(ends, len(log))
    return log[:end], log[end:]


def logged(work: Callable[[], object], is_spent: Callable[[list[Played]], bool]) -> list[Played]:
    log: list[Played] = []
    start, finish = Walker.start, Playing.finish

    def started(*given: Any, **fields: Any) -> Playing:
        if is_spent(log):
            raise Spent
        return start(*given, **fields)

    def finished(playing: Playing) -> None:
        finish(playing)
        steps = playing.playthrough.recorder.steps
        log.append(Played(sum(step.request is not None for step in steps), playing))

    with (
        mock.patch.object(Walker, "start", started),
        mock.patch.object(Playing, "finish", finished),
        suppress(Spent),
    ):
        work()
    return log


@contextmanager
def walker_on(launch: Launch, profile: str) -> Iterator[Walker]:
    model = load_model(CATALOGUE, profile)
    judged = (profile, *getattr(model, "builds_on", ()))
    rules = {r.id: r for r in CATALOGUE.requirements.values() if r.profile in judged}
    with scratch_folder() as scratch, closing(Adapter(launch)) as adapter:
        declared = adapter.connection().identity.stores
        stores = {store.name: store.capabilities for store in declared if not store.postgres}
        yield Walker(model, rules, stores, adapter, scratch, profile)


def measure(walker: Walker, seed: int) -> dict[str, Stage]:
    budget = CALLS[walker.profile]

    def is_spent(log: list[Played]) -> bool:
        searching, shrinking = map(Stage.of, split(log))
        return (shrinking if searching.best else searching).calls >= budget

    search = Search(walker, seed, inf, None, lambda _: None)
    search.shrinks = True
    searching, shrinking = split(logged(search.run, is_spent))
    stages = {"search": Stage.of(searching)}
    if found := stages["search"].best:
        if shrinking:
            stages["--shrinker hypothesis"] = Stage.of(shrinking, found)
        log = logged(
            lambda: list(shrunk(walker, found, inf)), lambda log: Stage.of(log).calls >= budget
        )
        stages["--shrinker steps"] = Stage.of(log, found)
    return stages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--profile", action="append", choices=SAMPLE)
    parser.add_argument("--mutant", action="append", help="in place of the sample, with --profile")
    args = parser.parse_args()
    command = tuple(python_module("turnproof_ref.surfaces.adapter"))
    source = Source.of_package("turnproof_ref", Launch(command, str(Path.cwd()), call_limit_s=10))
    for profile in args.profile or SAMPLE:
        every = load_mutants([CATALOGUE.folders[0] / profile / "mutants"], CATALOGUE)
        mutants, kills = named(every, args.mutant or SAMPLE[profile]), []
        with walker_on(source.launch, profile) as reference:
            for mutant in mutants:
                patch = make_patch(mutant, source.folder)
                with source.copy(patch.write_into) as launch, walker_on(launch, profile) as walker:
                    stages = measure(walker, args.seed)
                found = [*stages.values()][-1].best
                # A kill is a broken rule, in steps that the reference gets through.
                is_kill = found is not None and reference.play(found.walk).ending is None
                kills += [stages] if is_kill else []
                shown = (f"{name} {s.steps} steps {s.calls} calls" for name, s in stages.items())
                print("killed" if is_kill else "missed", mutant.name, *shown, sep=" | ", flush=True)
        print(f"{profile}: {len(kills)} of {len(mutants)} killed")
        for name in kills[0] if kills else ():
            steps = [stages[name].steps for stages in kills if name in stages]
            calls = [stages[name].calls for stages in kills if name in stages]
            print(f"  {name}: {sum(steps)} steps, {sum(calls)} calls (median {median(calls):g})")


if __name__ == "__main__":
    main()
