"""For the explorer: Turn after Turn is disturbed, with no calm one in between to mend things."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

from msgspec import Struct

from turnproof.journey import Provider, Turn, Variant, rule
from turnproof_scenarios.crossing.disturbances import DISTURBANCES, PAIRS, recover
from turnproof_scenarios.crossing.moments import round_with, tool_with_output


class Move(Struct, frozen=True, omit_defaults=True, tag_field="verb", tag="turn"):
    """With neither, the Turn runs a tool and completes."""

    disturbance: str = ""
    moment: str = ""

    @property
    def pair(self) -> str:
        return f"{self.disturbance}-{self.moment}" if self.disturbance or self.moment else ""


class Model:
    session = Provider
    move_type = Move
    weights: ClassVar = {"calm": 2, **dict.fromkeys(DISTURBANCES, 1), "interrupt": 4, "kill": 2}

    def __init__(self, _: Variant, capabilities: Collection[str]) -> None:
        self._possible = [n for n, pair in PAIRS.items() if set(pair.needs) <= set(capabilities)]
        self._next: Turn | None = None
        """Each move ends by beginning the next Turn, and so sees what it has left behind."""

    def moves(self, kind: str) -> Sequence[Sequence[Move]]:
        if kind == "calm":
            return [[Move()]]
        ours = (name for name in self._possible if name.startswith(f"{kind}-"))
        return [[Move(kind, name.removeprefix(f"{kind}-"))] for name in ours]

    def advance(self, move: Move) -> bool:
        return move.pair in ("", *self._possible)

    def circumstance(self, move: Move) -> str:
        return move.pair

    def perform(self, provider: Provider, move: Move) -> None:
        if self._next is None:
            provider.run.start()
        turn = self._next or provider.begin()
        if pair := PAIRS.get(move.pair):
            held = pair.moment.reach(provider, turn)
            pair.disturbance.strike(provider, held)
        else:
            round_with(provider, turn, tool_with_output(provider))
            provider.play_out(turn)
        with rule("HIST-02", timed=True), provider.recovering():
            if pair:
                recover(provider, pair, held)
            self._next = provider.begin()

    @staticmethod
    def needs_peer(_: Sequence[Move]) -> bool:
        return False

    @staticmethod
    def simpler(steps: Sequence[Move]) -> Iterator[Sequence[Move]]:
        for place, move in enumerate(steps):
            for plainer in [Move(), Move("interrupt", move.moment)] if move.pair else ():
                if plainer != move:
                    yield [*steps[:place], plainer, *steps[place + 1 :]]
