"""What each LoopX release offers through its command line."""

import re

from turnproof.base.errors import BadInput
from turnproof.protocol import Store

Release = tuple[int, ...]

OLDEST = (1, 0, 3)
# Up to here `bootstrap` adds a runnable Todo of its own, unless it is told not to.
LAST_WITH_ONBOARDING = (1, 0, 4)
# From here a Markdown Goal can be promoted to the file store, and then migrated to sqlite.
FIRST_WITH = {"file": (1, 2, 0), "sqlite": (1, 2, 2)}
# From here a Goal can be created on either directly.
FIRST_WITH_STORAGE_DEFAULTS = (1, 3, 0)
FIRST_WITHOUT_MARKDOWN = (2, 0, 0)
# On Markdown the guard counts work from a list that is cut off, and from here it says when it was.
FIRST_WITH_BOUNDED_SUMMARY = (1, 1, 0)
# From here a Turn whose Todo starts waiting is treated as a case of its own.
FIRST_WITH_CAUSAL_WAIT = (1, 2, 4)


def release_of(version: str) -> Release:
    match = re.fullmatch(r"(\d{1,6})\.(\d{1,6})\.(\d{1,6})(?:[a-z.+][a-z0-9.+]{0,60})?", version)
    if match is None:
        raise BadInput(
            f"'{version}' is no LoopX version.", "Give all three numbers, as in loopx==2.1.1."
        )
    release = tuple(map(int, match.groups()))
    if release < OLDEST:
        raise BadInput(f"LoopX {version} is too old for its adapter.", "Use 1.0.3 or later.")
    return release


def stores_of(release: Release) -> tuple[Store, ...]:
    common = ["quota-limit"]
    if release >= FIRST_WITH_CAUSAL_WAIT:
        common.append("causal-wait")
    stores = []
    if release < FIRST_WITHOUT_MARKDOWN:
        bounded = ["bounded-summary"] if release >= FIRST_WITH_BOUNDED_SUMMARY else []
        stores.append(Store(name="markdown", capabilities=(*common, *bounded)))
    for name, first in FIRST_WITH.items():
        if release >= first:
            stores.append(Store(name=name, capabilities=(*common, "hard-lease", "fencing")))
    return tuple(stores)
