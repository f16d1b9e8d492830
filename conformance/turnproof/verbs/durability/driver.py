"""Kills and races, as a journey of the `durability` profile uses them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from turnproof.base.errors import CallFailed, Inconclusive
from turnproof.base.scratch import copy_folder
from turnproof.session.crash_points import IsOver, crash_points_of
from turnproof.session.recorder import CallRefused
from turnproof.session.session import Session
from turnproof.verbs.calls import CallLog
from turnproof.verbs.durability.held_sweep import AtFileCalls, CannotHold
from turnproof.verbs.durability.messages import Dispatch
from turnproof.verbs.durability.sweep import MAX_POINTS, AtFileChanges, Sweep
from turnproof.verbs.heartbeat.driver import Goal
from turnproof.verbs.heartbeat.messages import Read
from turnproof.verbs.intent.driver import Intent
from turnproof.verbs.runs.holder import WithRun
from turnproof.wire.messages import Message, Refusal
from turnproof_reports.text import count

_TRIES_AT_A_POINT = 2


class Killable(Protocol):
    """One operation, and the Goal that it starts from."""

    def prepare(self) -> None: ...

    def request(self) -> Message: ...

    def is_under_way(self) -> bool:
        """Whether it is still committing, although its call has been answered."""

    def effects(self) -> object: ...


class Durable(WithRun):
    """Kills and races. It holds a `goal` and an `intent` as well, to prepare them and read back."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.goal, self.intent = session.driver(Goal), session.driver(Intent)
        session.driver(CallLog).follow(Read(), Dispatch)

    def ask(self, request: Message) -> Message:
        """Sends any request, and gives its answer."""
        return self.session.ask(request, Message)

    def try_to(self, request: Message) -> Message | None:
        """Sends any request, and gives its answer, its refusal, or None for an error."""
        return self._outcome_of(request, partial(self.session.adapter.call, request))

    def _outcome_of(self, request: Message, answer: Callable[[], Message]) -> Message | None:
        try:
            return self._recorder.record(request, lambda _: answer())
        except CallFailed as error:
            step = self._recorder.steps[-1]
            step.response = step.answer = f"an error: {error.said}"
            return None

    def set_trap(self) -> None:
        """Prepares: sends `trap`, with no point to stop at."""
        crash_points_of(self.session).before(None)

    def kills_during(self, operation: Killable) -> Iterator[None]:
        """Kills the operation at each of its points in turn, and yields after each kill."""
        operation.prepare()
        start_again = self._keep_the_start(operation)
        sweep, points = self._learn(operation, start_again)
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
        self._sum_up(sweep, inside)

    def _sum_up(self, sweep: Sweep, inside: Sequence[bool]) -> None:
        kills = count(len(inside), "kill")
        remark = f"{sum(inside)} of {kills} landed inside the commit."
        if missed := sweep.missed():
            self._recorder.note("name the gaps that no kill hit", "; ".join(missed))
            remark += f" The steps name {count(len(missed), 'gap')} that no kill hit."
        if isinstance(sweep, AtFileChanges):
            remark += " The target could not be held, so a short gap may have gone unseen."
        self._recorder.remark = remark
        if not any(inside):
            raise Inconclusive(
                f"None of {kills} is known to have landed inside the commit.",
                "Its files show no gap that a kill can hit. Declare `crash-points` for the store.",
            )

    def _begin(self, operation: Killable) -> tuple[Callable[[], Message], IsOver]:
        answer, connection = self.begin_call(operation.request()), self.session.adapter.connection()

        def is_over() -> bool:
            if not connection.has_answered():
                return False
            said = connection.peek()
            is_refused = said.get("problem") is not None or said.get("status") == "not-applied"
            return is_refused or not operation.is_under_way()

        return answer, is_over

    def _learn(
        self, operation: Killable, start_again: Callable[[], None]
    ) -> tuple[Sweep, list[str]]:
        """The most exact sweep that the target and the system allow, with its points."""

        def learn(sweep: Sweep) -> tuple[Sweep, list[str]]:
            sweep.before(None)
            answer, is_over = self._begin(operation)
            try:
                points = sweep.learn(is_over)
            except CannotHold:
                answer()
                raise
            if isinstance(said := answer(), Refusal):
                raise CallRefused(said, self._recorder.steps[-1], "accepted")
            return sweep, points

        session, folder = self.session, Path(self.session.opening.folder)
        [store] = [store for store in self.identity.stores if store.name == session.opening.store]
        sweep: Sweep = crash_points_of(session)
        if "crash-points" not in store.capabilities:
            if store.postgres:
                self.give_up("A watcher cannot see PostgreSQL, and the store has no crash points.")
            try:
                return learn(AtFileCalls(session.adapter, folder))
            except (CannotHold, CallFailed, CallRefused) as error:
                # A target that uses ptrace itself, or gains privileges, fails only when traced.
                why = error.why if isinstance(error, CannotHold) else "the traced call failed"
                self._recorder.note("hold the target at its file calls", f"not possible: {why}")
            start_again()
            sweep = AtFileChanges(session.adapter, folder)
        try:
            return learn(sweep)
        except CallRefused as refused:
            raise refused.outside_any_rule() from None

    def _keep_the_start(self, operation: Killable) -> Callable[[], None]:
        """A folder is copied back, since making a Goal can be slow. A schema is made again."""
        folder, copy = Path(self.session.opening.folder), self.session.storage.root / "start"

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
            self.session.tell("on_folder", "put back")
            open_again()

        if self.session.opening.schema:
            return make_again
        at_the_start = operation.effects()
        self.shut_down()
        copy_folder(folder, copy)
        self.session.tell("on_folder", "copied")
        open_again()
        return copy_back


def _too_many(points: int) -> Inconclusive:
    return Inconclusive(
        f"One operation has {points} points to kill at, past the limit of {MAX_POINTS}.",
        "Keep logs and caches out of the case's folder, or declare `crash-points`.",
    )
