"""Each disturbance strikes a Turn that is held. Afterwards the runtime is idle, or down."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from turnproof.journey import Provider, Turn
from turnproof_scenarios.crossing.moments import MOMENTS, Held, Moment


@dataclass(frozen=True)
class Disturbance:
    strike: Callable[[Provider, Held], None]
    fits: tuple[str, ...] = ("not begun", "begun", "over")
    """How far the model's answer may have got."""
    is_down: bool = False
    """The runtime has to be opened again."""


def come_to_rest(provider: Provider, held: Held, *, allow: bool = False) -> None:
    """Whatever the Turn still waits for, it gets."""
    provider.let_go(held.turn)
    if held.running:
        provider.run.witness.let_it_succeed(held.running)
    provider.answer_until("every Turn to end", lambda state: not state.live, allow=allow)


def need_streamed_arguments(provider: Provider, turn: Turn) -> None:
    if not turn.format.streams_arguments:
        provider.does_not_apply("The target's provider sends a call in one piece, or not at all.")


def _interrupt(provider: Provider, held: Held) -> None:
    provider.run.interrupt(held.turn)
    provider.run.outcome(held.turn)
    come_to_rest(provider, held)


def _second_send(provider: Provider, held: Held) -> None:
    run, text = provider.run, provider.run.witness.message()
    run.witness.answer_at_once(text)
    send = run.send(text)
    run.let_it_arrive()
    held.turn.finish()
    come_to_rest(provider, held, allow=True)
    if run.settled(send).status == "applied":  # it may be queued, with no Turn of its own yet
        provider.give_it_a_moment("start on it", lambda: run.witness.has_heard(text))
    come_to_rest(provider, held, allow=True)


def _lost_client(provider: Provider, _: Held) -> None:
    provider.shut_down()


def _kill(provider: Provider, _: Held) -> None:
    provider.give_it_a_moment("save")  # or the verdict is that of a race with a buffered write
    provider.kill()


def _fault(fault: Callable[[Turn], object], *fits: str, is_an_event: bool = False) -> Disturbance:
    def strike(provider: Provider, held: Held) -> None:
        if is_an_event and held.waiting:
            need_streamed_arguments(provider, held.turn)
        fault(held.turn)
        come_to_rest(provider, held)

    return Disturbance(strike, fits)


DISTURBANCES = {
    "interrupt": Disturbance(_interrupt),
    "second-send": Disturbance(_second_send),
    "lost-client": Disturbance(_lost_client, is_down=True),
    "kill": Disturbance(_kill, is_down=True),
    "refusal": _fault(lambda turn: turn.refuse("bad-request"), "not begun"),
    "empty-answer": _fault(Turn.answer_nothing, "not begun"),
    "drop": _fault(lambda turn: turn.break_off("drop"), "not begun", "begun"),
    "error-event": _fault(lambda turn: turn.break_off("error-event"), "begun", is_an_event=True),
    "length-limit": _fault(Turn.reach_the_length_limit, "begun", is_an_event=True),
}


class Pair(NamedTuple):
    disturbance: Disturbance
    moment: Moment

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.moment.needs, *(["resume"] if self.disturbance.is_down else []))


PAIRS = {
    f"{what}-{when}": Pair(disturbance, moment)
    for what, disturbance in DISTURBANCES.items()
    for when, moment in MOMENTS.items()
    if moment.answer in disturbance.fits
}
"""By names such as `kill-mid-tool`."""


def recover(provider: Provider, pair: Pair, held: Held) -> None:
    """Opens the runtime again, if it is down."""
    if pair.disturbance.is_down:
        provider.open()
        come_to_rest(provider, held)
