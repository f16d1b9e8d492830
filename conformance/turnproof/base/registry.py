"""Finds parts by entry point, ours as anyone's. None is imported until it is asked for."""

from functools import cache
from typing import Any, Literal, TypeVar

from turnproof.base.errors import BadInput

Kind = Literal["verbs", "targets", "model_formats"]
_Part = TypeVar("_Part")


@cache
def installed() -> Any:
    from importlib.metadata import entry_points

    return entry_points()


def names_of(kind: Kind) -> list[str]:
    return sorted(installed().select(group=f"turnproof.{kind}").names)


def load_part(kind: Kind, name: str, base: type[_Part]) -> Any:
    """A subclass of `base`, or an instance of it."""
    entry, *rivals = installed().select(group=f"turnproof.{kind}", name=name)
    try:
        part = entry.load()
        if rivals:
            raise ValueError(f"{rivals[0].value} has the same name")
        if not issubclass(part if isinstance(part, type) else type(part), base):
            raise TypeError(f"it is no {base.__name__}")
    except (Exception, SystemExit) as error:
        raise BadInput(
            f"Cannot load '{name}' of {entry.group} from {entry.value}: {error!r}.",
            f"Correct or uninstall the package {entry.dist.name if entry.dist else name}.",
        ) from None
    return part
