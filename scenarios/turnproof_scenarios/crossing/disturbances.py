"""Each disturbance strikes a Turn that is held. Afterwards the runtime is idle, or down."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from turnproof.journey import Provider, Turn
from turnproof.witness.model_format import ModelError
from turnproof_scenarios.crossing.moments import MOMENTS, Held, Moment

LASTING_ERRORS: tuple[ModelError, ...] = (
    *("bad-request", "bad-key", "spent-quota", "unpaid", "forbidden", "not-found", "unusable"),
)
PASSING_ERRORS: tuple[ModelError, ...] = (
    *("rate-limit", "overload", "server-error", "bad-gateway", "timeout", "conflict"),
)


def come_to_rest(provider: Provider, held: Held, *, allow: bool = False) -> None:
    """Whatever the Turn still waits for, it gets."""
    provider.let_go(held.turn)
    if held.running:
        provider.run.witness.let_it_succeed(held.running)
    provider.answer_until("every Turn to end", lambda state: not state.live, allow=allow)


@dataclass(frozen=True)
class Disturbance:
    act: Callable[[Provider, Held], object]
    """It waits for nothing, so that another can follow it."""
    fits: tuple[str, ...] = ("not begun", "begun", "over")
    """How far the model's answer may have got."""
    settle: Callable[[Provider, Held], None] | None = come_to_rest
    """None if it leaves the runtime down."""
    spoils_the_answer: bool = False
    """The runtime may ask the model again."""

    @property
    def is_down(self) -> bool:
        return self.settle is None

    def strike(self, provider: Provider, held: Held) -> None:
        self.act(provider, held)
        if self.settle is not None:
            self.settle(provider, held)


def need_streamed_arguments(provider: Provider, turn: Turn) -> None:
    if not turn.format.streams_arguments:
        provider.does_not_apply("The target's provider sends a call in one piece, or not at all.")


def _after_a_stop(provider: Provider, held: Held) -> None:
    provider.run.let_it_notice()
    provider.run.outcome(held.turn)
    come_to_rest(provider, held)


def _second_send(provider: Provider, held: Held) -> None:
    run, text = provider.run, provider.run.witness.message()
    run.witness.answer_at_once(text)
    held.sends.append((text, run.send(text)))
    run.let_it_arrive()


def answer_everything(provider: Provider, held: Held, *, allow: bool = True) -> None:
    """The model ends its answer, and the messages that have been waiting get theirs."""
    run = provider.run
    held.turn.finish()
    come_to_rest(provider, held, allow=allow)
    for text, send in held.sends:
        if run.settled(send).status == "applied":  # it may be queued, with no Turn of its own yet
            provider.give_it_a_moment("start on it", partial(run.witness.has_heard, text))
        come_to_rest(provider, held, allow=allow)


def _kill(provider: Provider, _: Held) -> None:
    provider.give_it_a_moment("save")  # or the verdict is that of a race with a buffered write
    provider.kill()


def _deny(provider: Provider, _: Held) -> None:
    for asked in provider.run.unanswered(provider.run.read())[:1]:
        provider.run.passed_over.add(asked)
        provider.run.permit(asked, allow=False)


def _stop_elsewhere(provider: Provider, _: Held) -> None:
    run = provider.run
    run.open_another()
    run.interrupt(other := provider.begin(), lets_it_notice=False)
    provider.answer_until("its end", lambda state: state.has_ended(other.id), due=True)
    provider.let_go(other)
    run.switch(1)
    provider.give_it_a_moment("stop this one too", moments=0.3)


def _bad_call(provider: Provider, held: Held) -> None:
    """A harmless command is in a call of a tool that does not exist, perhaps amid good calls."""
    witness = provider.run.witness
    if held.finished:
        held.turn.begin_call(witness.tool(), is_whole=True)
    then = [witness.tool()] if held.finished else []
    held.turn.call_tool("launder_the_moon", witness.call_of(witness.tool())[1], *then)


def _fault(fault: Callable[[Turn], object], *fits: str, is_an_event: bool = False) -> Disturbance:
    def act(provider: Provider, held: Held) -> None:
        if is_an_event and held.waiting:
            need_streamed_arguments(provider, held.turn)
        fault(held.turn)

    return Disturbance(act, fits, spoils_the_answer=True)


def _refusal(error: ModelError) -> Disturbance:
    return _fault(lambda turn: turn.refuse(error), "not begun")


DISTURBANCES = {
    "interrupt": Disturbance(
        lambda provider, held: provider.run.interrupt(held.turn, lets_it_notice=False),
        settle=_after_a_stop,
    ),
    "second-send": Disturbance(_second_send, settle=answer_everything),
    "lost-client": Disturbance(lambda provider, _: provider.shut_down(), settle=None),
    "kill": Disturbance(_kill, settle=None),
    "refusal": _refusal("bad-request"),
    "empty-answer": _fault(Turn.answer_nothing, "not begun"),
    "drop": _fault(lambda turn: turn.break_off("drop"), "not begun", "begun"),
    "error-event": _fault(lambda turn: turn.break_off("error-event"), "begun", is_an_event=True),
    "length-limit": _fault(Turn.reach_the_length_limit, "begun", is_an_event=True),
}
"""Journeys have a case for each of these."""
EVERY_DISTURBANCE: dict[str, Disturbance] = {
    "undisturbed": Disturbance(lambda *_: None),
    **DISTURBANCES,
    "denial": Disturbance(_deny),
    "stop-elsewhere": Disturbance(_stop_elsewhere),
    "repeated-answer": Disturbance(lambda provider, _: provider.run.repeat_an_answer()),
    "resend": Disturbance(lambda provider, _: provider.run.lose_link(resends=True)),
    "missed-end": Disturbance(lambda provider, _: provider.run.lose_link(resends=False)),
    "early-end": _fault(lambda turn: turn.break_off("early-end"), "not begun", "begun"),
    "garbled": _fault(lambda turn: turn.break_off("garbled"), "not begun", "begun"),
    "bad-call": Disturbance(_bad_call, ("not begun",), spoils_the_answer=True),
    "overflow": _refusal("overflow"),
    **{str(error): _refusal(error) for error in (*LASTING_ERRORS[1:], *PASSING_ERRORS)},
}
"""With those that only generated cases and the explorer have."""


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
