"""The Hypothesis strategy for a walk. It draws from the model alone, and never from an answer."""

from collections.abc import Mapping
from functools import cache

from hypothesis import strategies as st

from turnproof.runner.explorer.model import Model, Move, Walk
from turnproof.runner.explorer.walker import Walker

STEPS_IN_A_WALK = 60
_MOST_DRAWS = 4 * STEPS_IN_A_WALK
_QUOTAS = (None, None, None, 1, 2)


def walks(walker: Walker) -> st.SearchStrategy[Walk]:
    """Every step is legal after those before it. Each list has its plainest choice first."""
    kinds = _weighted(walker.model.weights)
    # Only what the profile's rules are about is worth varying.
    needed = {rule.capability for rule in walker.rules.values()}

    @st.composite
    def step(draw: st.DrawFn, state: Model) -> list[Move] | None:
        # From every kind, legal or not, so that a draw keeps its meaning when an earlier one goes.
        if (kind := draw(kinds)) is None:
            return None
        if hasattr(state, "draw"):
            return [state.draw(kind, lambda options: options[draw(_index(len(options)))])]
        if not (groups := state.moves(kind)):
            return []
        group = groups[draw(_index(len(groups)))]
        return [group[draw(_index(len(group)))]]

    @st.composite
    def walk(draw: st.DrawFn) -> Walk:
        store = draw(st.sampled_from(list(walker.stores)))
        declared = needed.intersection(walker.stores[store])
        hard = "hard-lease" in declared and draw(st.sampled_from((False, False, True)))
        quota = draw(st.sampled_from(_QUOTAS)) if "quota-limit" in declared else None
        state = walker.model(Walk(store, hard, quota).start, walker.stores[store])
        steps: list[Move] = []
        next_step = step(state)
        for _ in range(_MOST_DRAWS):
            if len(steps) == STEPS_IN_A_WALK or (drawn := draw(next_step)) is None:
                break
            steps += filter(state.advance, drawn)
        return Walk(store, hard, quota, tuple(steps))

    return walk()


def _weighted(weights: Mapping[str, int]) -> st.SearchStrategy[str | None]:
    """None ends the walk. It has one place in about 256, up to which Hypothesis draws evenly."""
    times = max(255 // sum(weights.values()), 1)
    places = [kind for kind in weights for _ in range(weights[kind] * times)]
    return st.sampled_from([None, *places])


@cache
def _index(length: int) -> st.SearchStrategy[int]:
    return st.integers(0, length - 1)
