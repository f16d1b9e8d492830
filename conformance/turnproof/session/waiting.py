"""Waiting on a condition. That a wait ran out is not, by itself, a broken rule.

A slow machine looks just like a target that hangs. So a wait that runs out counts against the
target only inside a rule that says the thing must come, and only if a control, which is a harmless
call, shows that the target is alive. Otherwise the case is inconclusive.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from turnproof.base.errors import Inconclusive
from turnproof.session.recorder import Recorder

# As shares of the limit on one call, so that --timeout-scale stretches them too.
_USUAL = 1 / 2
_GRACE = 1 / 6
_LAST_CHANCE = 1 / 30
_MOMENT = 1 / 60
_PAUSES_S = (0.002, 0.05)
_FEWEST_IN_A_PILE = 3
_IF_SLOW = "If the target is only slow, raise --timeout-scale."


class Miss(NamedTuple):
    how: str
    is_shown: bool
    """More than the clock speaks against the target."""
    advice: str


class Awaited(Protocol):
    def pause(self, seconds: float) -> None: ...
    def is_alive(self) -> bool: ...
    def has_a_failed_call(self) -> bool: ...
    def raise_failed_call(self) -> None: ...


class Waiter:
    def __init__(self, recorder: Recorder, call_limit_s: float, target: Awaited) -> None:
        self._recorder = recorder
        self._call_limit_s = call_limit_s
        self._target = target
        self._slowest_s, self.moment_s = 0.0, call_limit_s * _MOMENT

    def until(self, condition: Callable[[], object], *, due: bool = False) -> bool:
        """A wait that judges nothing. What is `due` needs no more work, and only has to arrive."""
        return self._poll(condition, self._limit_s(due))

    def for_a_moment(self, condition: Callable[[], object], moments: float = 1) -> bool:
        return self._poll(condition, self.moment_s * moments)

    def wait_for(self, what: str, condition: Callable[[], object], *, due: bool = False) -> None:
        """A wait that is a step of its own, and in a rule a check."""
        miss = self.wait(condition, due=due)
        self._recorder.note(f"wait for {what}", "not seen" if miss else "seen")
        self.judge(what, miss)

    def wait(
        self,
        condition: Callable[[], object],
        *,
        due: bool = False,
        is_over: Callable[[], Miss | None] = lambda: None,
        control: Callable[[], bool] | None = None,
    ) -> Miss | None:
        """Returns any miss for `judge`. The wait ends early if `is_over` holds for a moment."""
        started, limit_s = time.monotonic(), self._limit_s(due)
        last_chance_s, hoped_until = self._call_limit_s * _LAST_CHANCE, started
        came, over = False, None

        def is_decided() -> bool:
            nonlocal came, over, hoped_until
            now, came = time.monotonic(), bool(condition())
            over = None if came else is_over()
            if not (came or over or self._target.has_a_failed_call()):
                hoped_until = now
            return came or now > hoped_until + last_chance_s

        self._poll(is_decided, limit_s)
        if came:
            self._slowest_s = max(self._slowest_s, time.monotonic() - started)
            return None
        if over or self._target.has_a_failed_call():
            return over or Miss("and a call has failed", False, _IF_SLOW)
        late = f"still after {limit_s:.3g} s"
        if not (self._recorder.is_judging and (due or self._recorder.is_timed)):
            advice = (
                "Find out what it is waiting for."
                if self._recorder.speaks
                else "Check that the target uses `open`'s `witness`."
            )
            return Miss(late, False, f"{advice} {_IF_SLOW}")
        asked = time.monotonic()
        if not (control or self._target.is_alive)():
            advice = f"Find out what the target is waiting for. {_IF_SLOW}"
            return Miss(f"{late}, and no control shows that the target is alive", False, advice)
        # It may only just have come back to life, or the whole machine may be slow.
        if self._poll(condition, min(last_chance_s + 10 * (time.monotonic() - asked), limit_s)):
            return None
        return Miss(f"{late}, while a control shows that the target is alive", True, "")

    def judge(self, what: str, miss: Miss | None) -> None:
        """The last step shows what there was. Outside a rule, a miss blames nobody."""
        recorder = self._recorder
        if miss is None:
            recorder.held(what)
            return
        recorder.has_waited_in_vain = True
        got, step = f"{recorder.steps[-1].answer}, {miss.how}", len(recorder.steps)
        self._target.raise_failed_call()
        if recorder.speaks:  # its user has written no adapter, and knows nothing of these calls
            if recorder.is_judging and miss.is_shown:
                raise recorder.broken(None, what, f"it had not come, {miss.how}")
            raise Inconclusive(
                f"turnproof waited for {what}, which had not come, {miss.how}.", miss.advice
            )
        if recorder.is_judging and miss.is_shown:
            raise recorder.broken(None, what, got)
        role = "" if recorder.is_judging else " only prepares the case. It"
        raise Inconclusive(f"Step {step}{role} waited for {what}, and got: {got}.", miss.advice)

    def up_to(self, most: int) -> Iterator[int]:
        deadline = time.monotonic() + self._limit_s(due=True)
        for number in range(1, most + 1):
            yield number
            if _FEWEST_IN_A_PILE <= number < most and time.monotonic() > deadline:
                self._recorder.remark = f"There was time to pile up {number} of {most}."
                return

    def _poll(self, condition: Callable[[], object], limit_s: float) -> bool:
        deadline, pause_s = time.monotonic() + limit_s, _PAUSES_S[0]
        while True:
            # Looked at once more after the limit, in case it was we who were held up.
            is_late = time.monotonic() > deadline
            if condition():
                return True
            if is_late:
                return False
            self._target.pause(pause_s)
            pause_s = min(pause_s * 1.4, _PAUSES_S[1])

    def _limit_s(self, due: bool) -> float:
        """A target that has been slow in this case gets up to twice as long."""
        usual_s = self._call_limit_s * (_GRACE if due else _USUAL)
        growth = 2 if due else 3  # a back-off doubles each time, and may add jitter to that
        return min(max(usual_s, growth * self._slowest_s), 2 * usual_s)
