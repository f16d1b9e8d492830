"""Finds or starts the server for a run."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec

from turnproof.base.errors import Inconclusive
from turnproof.hosts.postgres import DSN, schemas
from turnproof.hosts.postgres.cluster import Cluster, programs_folder
from turnproof.wire.messages import Identity
from turnproof_reports.text import shorten

IMAGE = "postgres:17-alpine"


@contextmanager
def server_for(
    identity: Identity, stores: Iterable[str], say: Callable[[str], None]
) -> Iterator[None]:
    """If one of the stores needs a server, its address is in the environment within the block."""
    if not {store.name for store in identity.stores if store.postgres}.intersection(stores):
        yield
        return
    if find_spec("psycopg") is None:
        raise Inconclusive(
            "A store in PostgreSQL needs psycopg.", "Install turnproof with its `postgres` extra."
        )
    with ExitStack() as held:
        if not os.environ.get(DSN):
            os.environ[DSN] = _in_a_container(held, say) or _in_a_cluster(held, say)
            held.callback(os.environ.pop, DSN)
        held.callback(schemas.disconnect)
        schemas.connection()
        yield


def _in_a_container(held: ExitStack, say: Callable[[str], None]) -> str | None:
    if find_spec("testcontainers") is None:
        return None
    import docker
    from docker.errors import DockerException

    try:
        with closing(docker.from_env(timeout=5)) as engine:
            engine.ping()
    except (DockerException, OSError):
        return None
    say(f"Starting {IMAGE} in a container")
    password = secrets.token_hex(16)
    try:
        return held.enter_context(_container(password))
    except Exception as error:  # three libraries are at work, with no common base for their errors
        said = " ".join(str(error).replace(password, "***").split())
        say(f"Cannot use a container: {shorten(said, 400)}")
        return None


@contextmanager
def _container(password: str) -> Iterator[str]:
    import psycopg
    from testcontainers.community.postgres import PostgresContainer

    container = PostgresContainer(IMAGE, password=password, driver=None)
    # testcontainers has no call for a port on loopback alone, but hands this on to Docker's.
    container.ports[str(container.port)] = ("127.0.0.1", None)  # type: ignore[assignment]
    with container:
        dsn = container.get_connection_url()
        # The loopback of an engine on another machine is out of our reach.
        psycopg.connect(dsn, connect_timeout=10).close()
        yield dsn


def _in_a_cluster(held: ExitStack, say: Callable[[str], None]) -> str:
    if (programs := programs_folder()) is None:
        raise Inconclusive(
            f"There is no PostgreSQL to use: {DSN} is not set, no container could be started, "
            "and there is no initdb.",
            f"Set {DSN}, start Docker, or install PostgreSQL and put its programs on PATH.",
        )
    say("Starting a throwaway PostgreSQL cluster")
    return held.enter_context(Cluster(programs)).dsn
