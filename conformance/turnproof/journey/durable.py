"""Kills and races, as a journey of the `durability` profile uses them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from turnproof.errors import CallFailed, Inconclusive
from turnproof.journey.intent import Whole
from turnproof.journey.recorder import CallRefused
from turnproof.journey.sweep import MAX_POINTS, AtFileChanges, IsOver, Sweep
from turnproof.protocol import Refusal
from turnproof.protocol.core import Message
from turnproof.scratch import copy_folder
from turnproof_reports.text import count

_TRIES_AT_A_POINT = 2


class Killable(Protocol):
    """One operation, and the Goal that it starts from."""

    def prepare(self) -> None: ...

    def request(self) -> Message: ...

    def is_under_way(self) -> bool:
        """Whether it is still committing, although its call has been answered."""

    def effects(self) -> object: ...


class Durable(Whole):
    def ask(self, request: Message) -> Message:
        return self._ask(request, Message)

    def try_to(self, request: Message) -> Message | None:
        """Its answer or its refusal, or None for an error."""
        return self._outcome_of(request, partial(self._adapter.call, request))

    def race(self, calls: Sequence[tuple["Durable", Message]]) -> list[Message | None]:
        """Each process has its request before any answer is read. None stands for an error."""
        self._recorder.note(f"release {len(calls)} processes together", "done")
        begun = [(request, racer._adapter.connection().begin(request)) for racer, request in calls]
        return [self._outcome_of(request, answer) for request, answer in begun]

    def _outcome_of(self, request: Message, answer: Callable[[], Message]) -> Message | None:
        try:
            return self._recorder.record(request, lambda _: answer())
        except CallFailed as error:
            step = self._recorder.steps[-1]
            step.response = step.answer = f"an error: {error.said}"
            return None

    def sets_a_trap(self) -> None:
        self._crash_points().before(None)

    def has_answered(self) -> bool:
        return self._adapter.connection().has_answered()

    def gives_a_chance(self, what: str, condition: Callable[[], object]) -> None:
        """Waits for what a correct target may or may not do."""
        came = self._waiter.until(condition, due=True)
        self._recorder.note(f"wait for {what}", "seen" if came else "not seen")

    def kills_during(self, operation: Killable) -> Iterator[None]:
        """Yields after each kill, with the target not started again yet."""
        operation.prepare()
        start_again = self._keep_the_start(operation)
        sweep = self._sweep()
        sweep.before(None)
        answer, is_over = self._begin(operation)
        points = sweep.learn(is_over)
        if isinstance(said := answer(), Refusal):
            raise CallRefused(said, self._recorder.steps[-1], "accepted").outside_any_rule()
        self._recorder.note("learn where to kill", "; ".join(map(str, points)) or "nowhere")
        if len(points) > MAX_POINTS:
            raise _too_many(len(points))
        inside: list[bool] = []
        for number, point in enumerate(points, 1):
            for _ in range(_TRIES_AT_A_POINT):
                start_again()
                sweep.before(number)
                landing = sweep.kill(number, self._begin(operation)[1])
                inside.append(landing.is_inside)
                aim = f"kill {len(inside)}, aimed at point {number} of {len(points)}: {point}"
                self._recorder.note(aim, f"landed {landing.where}")
                self._recorder.remark = f"Kill {len(inside)} landed {landing.where}."
                yield
                if not landing.is_late:
                    break
        kills = count(len(inside), "kill")
        self._recorder.remark = f"{sum(inside)} of {kills} landed inside the commit."
        if not any(inside):
            raise Inconclusive(
                f"None of {kills} is known to have landed inside the commit.",
                "A watcher cannot catch so quick a commit. Declare `crash-points` for the store.",
            )

    def _begin(self, operation: Killable) -> tuple[Callable[[], Message], IsOver]:
        answer, connection = self.begin_call(operation.request()), self._adapter.connection()

        def is_over() -> bool:
            return connection.has_answered() and (
                connection.has_refused() or not operation.is_under_way()
            )

        return answer, is_over

    def _sweep(self) -> Sweep:
        [store] = [store for store in self.identity.stores if store.name == self._opening.store]
        if "crash-points" in store.capabilities:
            return self._crash_points()
        if store.postgres:
            self.give_up("A watcher cannot see PostgreSQL, and the store has no crash points.")
        return AtFileChanges(self._adapter, Path(self._opening.folder))

    def _keep_the_start(self, operation: Killable) -> Callable[[], None]:
        """A folder is copied back, since making a Goal can be slow. A schema is made again."""
        folder, copy = Path(self._opening.folder), self._places.root / "start"

        def make_again() -> None:
            self.new_goal()
            operation.prepare()

        def open_again() -> None:
            """The readback also wakes whatever the target starts on its first call."""
            self.open()
            self.expect("the start", operation.effects(), at_the_start)

        def copy_back() -> None:
            self.shut_down()
            shutil.rmtree(folder)
            copy_folder(copy, folder)
            open_again()

        if self._opening.schema:
            return make_again
        at_the_start = operation.effects()
        self.shut_down()
        copy_folder(folder, copy)
        open_again()
        return copy_back


def _too_many(points: int) -> Inconclusive:
    return Inconclusive(
        f"One operation has {points} points to kill at, past the limit of {MAX_POINTS}.",
        "Keep logs and caches out of the case's folder, or declare `crash-points`.",
    )
