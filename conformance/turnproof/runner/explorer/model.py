"""What the explorer needs of a profile's model, which is `Model` in `PROFILE.model`."""

import importlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Protocol, get_origin

import msgspec

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import Catalogue
from turnproof.catalogue.scenario import Variant
from turnproof.session.driver import Driver

Move = Any
"""One plain step: a frozen Struct of the model's `move_type`."""


class Walk(msgspec.Struct, frozen=True):
    store: str
    hard_leases: bool = False
    quota: int | None = None
    steps: tuple[Move, ...] = ()

    @property
    def start(self) -> Variant:
        return Variant(hard_leases=self.hard_leases, quota=self.quota)


class Model(Protocol):
    """The state that the requirements imply. It never learns what to expect from the target."""

    session: ClassVar[type[Driver]]
    move_type: ClassVar[type[msgspec.Struct]]
    weights: ClassVar[Mapping[str, int]]
    """Each kind of move, and how often it is drawn."""

    def __init__(self, start: Variant, capabilities: Collection[str]) -> None: ...

    def moves(self, kind: str) -> Sequence[Sequence[Move]]:
        """The legal moves of a kind, grouped by what they are expected to do.

        A model with too many to list has `draw(kind, pick)` instead, which makes one by its picks.
        """

    def advance(self, move: Move) -> bool:
        """Makes the move in the model alone. False if the rules leave its outcome open."""

    def perform(self, session: Any, move: Move) -> None:
        """Makes a legal move on the target and in the model, and compares the two."""

    @staticmethod
    def needs_peer(steps: Sequence[Move]) -> bool: ...

    @staticmethod
    def simpler(steps: Sequence[Move]) -> Iterator[Sequence[Move]]:
        """Plainer versions of the steps, for the shrinker to try."""


def has_model(catalogue: Catalogue, profile: str) -> bool:
    package = catalogue.packages[profile]
    return bool(find_spec(package) and find_spec(f"{package}.model"))


def load_model(catalogue: Catalogue, profile: str) -> type[Model]:
    modelled = [name for name in catalogue.packages if has_model(catalogue, name)]
    if profile not in modelled:
        raise BadInput(
            f"The profile {profile} has no model to explore with.",
            f"Use --profile {' or '.join(modelled)}.",
        )
    model: type[Model] = importlib.import_module(f"{catalogue.packages[profile]}.model").Model
    return model


def sort_of(state: Model, move: Move) -> str:
    """What a target may lack: a verb with these fields, and these choices from fixed lists.

    A model may narrow that with a method `circumstance(move)`, which gives a few words or none.
    """
    (_, verb), *fields = msgspec.to_builtins(move).items()
    kind: type = type(move)
    chosen = _choices(kind)
    words = ", ".join(f"{name}={value}" if name in chosen else name for name, value in fields)
    circumstance = state.circumstance(move) if hasattr(state, "circumstance") else ""
    return f"{verb}({words}) {circumstance}".strip()


@cache
def _choices(kind: type[msgspec.Struct]) -> set[str]:
    return {each.name for each in msgspec.structs.fields(kind) if get_origin(each.type) is Literal}


def legal_steps(model: type[Model], walk: Walk, capabilities: Collection[str]) -> tuple[Move, ...]:
    """The walk's steps without those that are not legal when their time comes."""
    state = model(walk.start, capabilities)
    return tuple(move for move in walk.steps if state.advance(move))
