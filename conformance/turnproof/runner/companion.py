"""A target may come with a second program, which runs the rules that are about its own job."""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from turnproof.connection import Connection, Launch
from turnproof.wire.messages import Identity


class WithCompanion(Identity, frozen=True, kw_only=True):
    """The target's own answer to `hello`, and the other's. They share no store's name."""

    companion: Identity
    since: int


def greet(launch: Launch) -> Identity:
    with Connection(launch) as connection:
        own = connection.identity
    if launch.companion is None:
        return own
    with Connection(launch.of_companion()) as connection:
        other = connection.identity
    return WithCompanion(**asdict(own), companion=other, since=launch.companion.since)


def knowing(launch: Launch, identity: Identity) -> Launch:
    """So that no worker starts a slow target only to ask again."""
    if launch.companion and isinstance(identity, WithCompanion):
        return replace(launch, companion=replace(launch.companion, identity=identity.companion))
    return replace(launch, identity=identity)


def by_store(identity: Identity) -> dict[str, Identity]:
    """Who answers for each store."""
    everyone = [identity, identity.companion] if isinstance(identity, WithCompanion) else [identity]
    return {store.name: each for each in everyone for store in each.stores}


def is_left_to_the_target(identity: Identity, store: str, rules_since: Iterable[int]) -> bool:
    """A companion is spared the rules that are older than it."""
    if not isinstance(identity, WithCompanion) or by_store(identity).get(store) is identity:
        return False
    return store in by_store(identity) and max(rules_since) < identity.since
