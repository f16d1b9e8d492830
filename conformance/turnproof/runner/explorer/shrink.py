"""Cuts a failing walk down to the steps that its failure needs."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from turnproof.base.errors import AdapterSilent
from turnproof.runner.explorer.model import Walk
from turnproof.runner.explorer.walker import Playing, Walker
from turnproof.session.recorder import RuleBroken


def shrunk(walker: Walker, found: Playing, deadline: float) -> Iterator[Playing]:
    """Yields each smaller walk that breaks a rule, so that the caller always holds the best.

    The rule may change on the way: only a short walk shows which circumstances matter.
    """
    tried = {found.walk}
    improved = True
    while improved:
        improved = False
        for candidate in _candidates(walker, found.walk):
            walk = walker.possible(candidate)
            if walk in tried or not walk.steps:
                continue
            if time.monotonic() > deadline:
                return
            tried.add(walk)
            playing = walker.play(walk)
            if isinstance(playing.ending, AdapterSilent):
                return
            if isinstance(playing.ending, RuleBroken):
                found, improved = playing, True
                yield found
                break


def _candidates(walker: Walker, walk: Walk) -> Iterator[Walk]:
    """A step that is taken out takes with it the later ones that are no longer legal."""
    steps = walk.steps
    yield replace(walk, quota=None)
    yield replace(walk, hard_leases=False)
    size = len(steps) // 2
    while size:
        for start in range(0, len(steps), size):
            yield replace(walk, steps=steps[:start] + steps[start + size :])
        size //= 2
    for simpler in walker.model.simpler(steps):
        yield replace(walk, steps=tuple(simpler))
