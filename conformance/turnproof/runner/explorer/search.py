"""Has Hypothesis draw walks until one breaks a rule, keep that one, and perhaps shrink it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from unittest import SkipTest

import hypothesis
from hypothesis import Phase
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.database import DirectoryBasedExampleDatabase
from hypothesis.errors import Unsatisfiable
from msgspec.structs import replace

from turnproof.base.errors import AdapterFault, AdapterSilent, Inconclusive
from turnproof.runner.explorer.model import Walk
from turnproof.runner.explorer.strategy import walks
from turnproof.runner.explorer.walker import Playing, Walker
from turnproof.session.recorder import RuleBroken

# All are given, so that no profile or environment variable can change a seed's walks.
_SETTINGS = hypothesis.settings(
    backend="hypothesis",
    database=None,
    deadline=None,
    derandomize=False,
    max_examples=10,  # past 10, it mostly plays near copies of earlier walks
    print_blob=False,
    report_multiple_bugs=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)
_MOST_FRUITLESS_IN_A_ROW = 20


class _Over(KeyboardInterrupt):
    """Leaves Hypothesis at once. Any other exception it would take for a failure."""


class _Broken(Exception):
    """The one failure that Hypothesis sees, so that the rule may change as a walk shrinks."""


@dataclass
class Search:
    walker: Walker
    seed: int
    deadline: float
    most_steps: int | None
    on_walk: Callable[["Search"], None]
    on_found: Callable[["Search"], None] = lambda _: None
    """Called before shrinking, for which it may set a new deadline."""
    kept_in: Path | None = None
    """The folder of Hypothesis's examples."""
    tries_kept: bool = False
    shrinks: bool = False
    """Hypothesis shrinks what it finds. `shrink.py` does that in fewer calls."""
    steps: int = 0
    walks: int = 0
    found: Playing | None = None
    """The shortest walk so far that broke a rule."""
    was_kept: bool = False
    """It comes from an earlier search, and not from the seed."""
    abandoned: list[Inconclusive] = field(default_factory=list)
    """Why each walk that could not be finished was not."""
    _fruitless: int = 0
    _breaks: dict[Walk, bool] = field(default_factory=dict)

    def run(self) -> None:
        set_hypothesis_home_dir(self.walker.scratch / "hypothesis")
        with suppress(_Over, _Broken):
            if self.tries_kept:
                self.was_kept = True
                with suppress(SkipTest, Unsatisfiable):  # none is kept, or none fits the model
                    self._test(Phase.reuse, 0)
                self.was_kept = False
            for batch in count():
                self._test(Phase.generate, batch)

    def _test(self, phase: Phase, batch: int) -> None:
        database = DirectoryBasedExampleDatabase(self.kept_in) if self.kept_in else None
        phases = [phase, Phase.shrink] if self.shrinks else [phase]

        # The settings come after the seed, which would turn the database off.
        @hypothesis.settings(_SETTINGS, database=database, phases=phases)
        @hypothesis.seed(f"{self.seed}/{batch}")
        @hypothesis.given(walks(self.walker))
        def keeps_the_rules(walk: Walk) -> None:
            if self._fails(self.walker.possible(walk)):
                raise _Broken

        keeps_the_rules()

    def _fails(self, walk: Walk) -> bool:
        if not walk.steps:
            self._fruitless += self.found is None
            if self._fruitless >= _MOST_FRUITLESS_IN_A_ROW:
                raise _Over
            return False
        return self._search(walk) if self.found is None else self._shrink(walk, self.found)

    def _search(self, walk: Walk) -> bool:
        self.walks += 1
        playing = self.walker.start(walk)
        for move in walk.steps:
            playing.take(move)
            self.steps += 1
            if playing.ending or self._is_spent:
                break
        playing.finish()
        if isinstance(playing.ending, RuleBroken):
            self.found, self._breaks[playing.walk], self._fruitless = playing, True, 0
            self.on_found(self)
            return True
        unfinished = None if playing.lacks_its_last_step else playing.ending
        self._fruitless = self._fruitless + 1 if unfinished else 0
        if unfinished:
            self.abandoned.append(unfinished)
        hopeless = self._fruitless >= _MOST_FRUITLESS_IN_A_ROW
        if self._is_spent or hopeless or isinstance(unfinished, AdapterFault):
            raise _Over
        self.on_walk(self)
        return False

    def _shrink(self, walk: Walk, best: Playing) -> bool:
        """No walk is played twice, which saves calls and shows Hypothesis no racy target's luck."""
        if any(self._breaks.get(start) for start in _starts_of(walk)):
            return True
        if walk not in self._breaks:
            if time.monotonic() >= self.deadline:
                raise _Over
            playing = self.walker.play(walk)
            if isinstance(playing.ending, AdapterSilent):
                raise _Over
            if isinstance(playing.ending, RuleBroken):
                self._breaks[playing.walk] = True
                self.found = min(playing, best, key=lambda it: len(it.walk.steps))
                return True
            self._breaks |= dict.fromkeys(_starts_of(walk), False)
        return False

    @property
    def _is_spent(self) -> bool:
        return time.monotonic() >= self.deadline or self.steps == self.most_steps


def _starts_of(walk: Walk) -> list[Walk]:
    return [replace(walk, steps=walk.steps[:end]) for end in range(1, len(walk.steps) + 1)]
