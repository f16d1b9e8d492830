"""Each case's own schema."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from turnproof.base.errors import Inconclusive
from turnproof.base.redaction import without_secrets
from turnproof.hosts.postgres import DSN

if TYPE_CHECKING:
    import psycopg

_open: "list[psycopg.Connection[Any]]" = []


def connection() -> "psycopg.Connection[Any]":
    import psycopg

    if not _open or _open[0].closed:
        with _explained():
            _open[:] = [psycopg.connect(os.environ[DSN], autocommit=True, connect_timeout=20)]
            _open[0].execute("SET lock_timeout = '20s'")
    return _open[0]


def disconnect() -> None:
    while _open:
        _open.pop().close()


def create(family: str) -> str:
    """The name is of our own making, and safe as it stands."""
    name = f"{family}_{os.urandom(4).hex()}"
    with _explained():
        connection().execute(f"CREATE SCHEMA {name}".encode())
    return name


def drop(family: str) -> None:
    query = "SELECT quote_ident(nspname) FROM pg_namespace WHERE starts_with(nspname, %s)"
    with _explained():
        for (name,) in connection().execute(query, [f"{family}_"]).fetchall():
            connection().execute(f"DROP SCHEMA {name} CASCADE".encode())


@contextmanager
def _explained() -> Iterator[None]:
    import psycopg

    try:
        yield
    except psycopg.Error as error:
        # An unreadable address is quoted in the error, with a password that we cannot find.
        unread = isinstance(error, psycopg.ProgrammingError) and error.sqlstate is None
        said = f"{DSN} is no address." if unread else " ".join(str(error).split())
        raise Inconclusive(
            without_secrets(f"Cannot use PostgreSQL: {said}"),
            f"Check {DSN}, and that its user may create schemas.",
        ) from None
