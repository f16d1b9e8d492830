"""A target may come with a second program, which runs the rules that are about its own job."""

from contextlib import closing

from msgspec.structs import asdict, replace

from turnproof.hosts.launch import Launch
from turnproof.session.adapter import Adapter
from turnproof.wire.messages import Identity


class WithItsAgent(Identity, frozen=True, kw_only=True):
    """The target's own answer to `hello`, and the other's. They share no store's name."""

    agent: Identity


def greet(launch: Launch) -> Identity:
    with closing(Adapter(launch)) as adapter:
        own = adapter.connection().identity
    if launch.agent is None:
        return own
    return WithItsAgent(**asdict(own), agent=greet(launch.of_its_agent()))


def with_identity(launch: Launch, identity: Identity) -> Launch:
    """Adds the answer to `hello`, so that no worker starts a slow target only to ask again."""
    if launch.agent and isinstance(identity, WithItsAgent):
        return replace(launch, agent=replace(launch.agent, identity=identity.agent))
    return replace(launch, identity=identity)


def by_store(identity: Identity) -> dict[str, Identity]:
    """Who answers for each store."""
    everyone = [identity, identity.agent] if isinstance(identity, WithItsAgent) else [identity]
    return {store.name: each.on(store.name) for each in everyone for store in each.stores}
