"""Calls from several processes at once. A race counts only if its calls are seen to overlap."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from turnproof.base.errors import CallFailed, Inconclusive
from turnproof.hosts.pausing import CAN_PAUSE
from turnproof.session.connection import Connection
from turnproof.session.session import Session
from turnproof.wire.messages import Message
from turnproof_reports.text import count

_ROUNDS_FOR_EACH_WANTED, _SPARE_ROUNDS = 5, 20
_LEAST_SHARE = 1 / 4
_SHARE_HELD = 2 / 3
# Short, so that no lock with a time limit runs into it.
_HOLD_S = (0.01, 0.1)
_GLANCE_S = 0.00002
_SPREADS_EVENLY = (math.sqrt(5) - 1) / 2

_Answer = Callable[[], Message]


class Races:
    """Some races release all their calls together. In the others one process is paused in the
    middle of its call, each time at another point, while the rest make theirs."""

    def __init__(self, session: Session) -> None:
        self._recorder = session.recorder
        self._limit_s = session.adapter.launch.call_limit_s
        self._overlaps: list[bool] = []
        self._quickest_s: dict[type[Message], float] = {}

    def rounds(self, wanted: int) -> Iterator[int]:
        """A round may have several races, and each of them must overlap that often."""
        counts: Counter[int] = Counter()
        for number in range(1, wanted * _ROUNDS_FOR_EACH_WANTED + _SPARE_ROUNDS):
            before = len(self._overlaps)
            yield number
            counts.update(dict(enumerate(self._overlaps[before:])))
            if min(counts.values(), default=wanted) >= wanted:
                return
        if min(counts.values()) < wanted * _LEAST_SHARE:
            raise self._too_few()

    def race(self, calls: Sequence[tuple[Session, Message]]) -> list[Message | None]:
        made = len(self._overlaps)
        first = made % len(calls)
        order = [*range(first, len(calls)), *range(first)]
        racers = [(calls[n][0].adapter.connection(), calls[n][1]) for n in order]
        point = made * _SPREADS_EVENLY % 1 / _SHARE_HELD
        if not any(self._overlaps[-2:]):  # the machine is busy, and we come too late
            point /= 4
        if CAN_PAUSE and point < 1 and type(racers[0][1]) in self._quickest_s:
            what = f"pause process {first + 1} in its call, and release the rest"
            answers, overlapped = self._with_the_first_held(racers, point)
        else:
            what = f"release {len(calls)} processes together"
            answers, overlapped = self._together(racers)
        self._overlaps.append(overlapped)
        self._recorder.note(what, "they overlapped" if overlapped else "no overlap was seen")
        self._recorder.remark = f"{self._tally()}."
        return [_outcome_of(*call, answers[order.index(n)]) for n, call in enumerate(calls)]

    def finish(self) -> None:
        if self._overlaps and not any(self._overlaps):
            raise self._too_few()

    def _together(self, racers: list[tuple[Connection, Message]]) -> tuple[list[_Answer], bool]:
        started = time.perf_counter()
        answers, overlapped = [each.begin(request) for each, request in racers], False

        def one_has_answered() -> bool:
            nonlocal overlapped
            taken = sum(each.has_taken_its_call() for each, _ in racers)
            is_over = any(each.has_answered() for each, _ in racers)
            overlapped |= taken > 1 and not is_over
            return is_over

        _watch(one_has_answered, self._limit_s)
        for _, request in racers:
            self._learn(request, started)
        return answers, overlapped

    def _with_the_first_held(
        self, racers: list[tuple[Connection, Message]], point: float
    ) -> tuple[list[_Answer], bool]:
        (held, request), *rest = racers
        usual_s, pause = self._quickest_s[type(request)], held.pausing()
        started, answers = time.perf_counter(), [held.begin(request)]
        _watch(held.has_taken_its_call, self._limit_s)
        if usual_s * point > _GLANCE_S:
            time.sleep(usual_s * point)
        with pause:
            if held.has_answered():
                self._learn(request, started)
            answers += [each.begin(other) for each, other in rest]
            hold_s = min(_HOLD_S[0] + 3 * usual_s, _HOLD_S[1])
            _watch(lambda: all(each.has_answered() for each, _ in rest), hold_s)
            taken = any(each.has_taken_its_call() for each, _ in rest)
            return answers, taken and not held.has_answered()

    def _learn(self, request: Message, started: float) -> None:
        known_s = self._quickest_s.get(type(request), math.inf)
        self._quickest_s[type(request)] = min(known_s, time.perf_counter() - started)

    def _tally(self) -> str:
        return f"{sum(self._overlaps)} of {count(len(self._overlaps), 'race')} overlapped"

    def _too_few(self) -> Inconclusive:
        return Inconclusive(
            f"{self._tally()}, which is too few to be proof.",
            "Run it again, with fewer workers or on a machine with a core to spare.",
        )


def _watch(condition: Callable[[], bool], limit_s: float) -> None:
    """A call may take less than a millisecond, so it looks far more often than a wait does."""
    started = time.perf_counter()
    while not condition() and (waited_s := time.perf_counter() - started) < limit_s:
        time.sleep(max(_GLANCE_S, waited_s / 20))


def _outcome_of(session: Session, request: Message, answer: _Answer) -> Message | None:
    try:
        return session.answer_to(request, lambda _: answer())
    except CallFailed:
        return None
