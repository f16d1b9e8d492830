"""One case's dealings with the target: recorded calls, the readback, and expected refusals."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, NoReturn, TypeVar

from turnproof.connection import Adapter
from turnproof.errors import CallFailed, Inconclusive
from turnproof.journey.places import Places
from turnproof.journey.recorder import CallRefused, Recorder
from turnproof.journey.sweep import AtCrashPoints
from turnproof.journey.tries import tries
from turnproof.protocol.core import Close, Done, Message, Open, Refusal

_Answer = TypeVar("_Answer", bound=Message)


class Session:
    """Each profile's verbs are in a subclass, which a journey names as its first parameter."""

    def __init__(self, adapter: Adapter, recorder: Recorder, opening: Open, places: Places) -> None:
        self._adapter = adapter
        self._recorder = recorder
        self._opening = opening
        self._places = places
        self._awaits_refusal = False

    def open(self) -> None:
        self._prepare(self._opening, Done)

    def restart(self) -> None:
        """Ends the adapter's process and opens the same folder from a new one."""
        self._prepare(Close(), Done)
        self._adapter.close()
        self.open()

    def kill(self) -> None:
        self._adapter.kill()
        self._recorder.note("kill the runtime", "done")

    def kill_during(self, request: Message, point: int) -> None:
        """At that crash point, or after the answer if the call has fewer."""
        sweep = self._crash_points()
        sweep.before(point)
        self.begin_call(request)
        landing = sweep.kill(point, self._adapter.connection().has_answered)
        self._recorder.note(f"kill at crash point {point}", f"landed {landing.where}")

    def _crash_points(self) -> AtCrashPoints:
        file = self._places.root / "points.txt"
        return AtCrashPoints(self._adapter, file, lambda trap: self._prepare(trap, Done))

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """The same calls work with no kill, so here an error breaks the rule being judged."""
        try:
            yield
        except CallFailed as error:
            raise self._recorder.broken(None, "an answer", f"an error: {error.said}") from None

    def new_goal(self) -> None:
        self._prepare(Close(), Done)
        self._opening = self._places.new(self._opening, self._adapter.connection().identity)
        self.open()

    def begin_call(self, request: Message) -> Callable[[], Message]:
        """Sends a request and does not wait. Call what is returned for its answer or refusal."""
        answer = self._adapter.connection().begin(request)
        self._recorder.note(f"begin {self._recorder.wording.call(request)}", "not awaited")
        return lambda: self._recorder.record(request, lambda _: answer())

    def finish(self) -> None:
        """Called once, however the case has ended."""
        if self._adapter.running and self._adapter.connection().is_in_a_call:
            self._adapter.kill()
        elif self._adapter.running:
            self._adapter.call(Close())

    def expect(self, what: str, got: object, expected: object) -> None:
        """A check for a model, which runs without pytest. Outside a rule it checks preparation."""
        recorder, show = self._recorder, self._recorder.wording.value
        if got == expected:
            recorder.held(what)
        elif recorder.is_judging:
            raise recorder.broken(what, show(expected), show(got))
        else:
            raise recorder.unprepared(f"shows {what} as {show(got)}, and not {show(expected)}")

    def tries(self, times: int) -> Iterator[AbstractContextManager[None]]:
        """For a racy rule: `for attempt in session.tries(20): with attempt: ...`."""
        return tries(self._recorder, times)

    def accepted(self) -> None:
        """Counts the last call as a check, where all that is asked is that it was not refused."""
        self._recorder.held("accepted")

    def give_up(self, cause: str) -> NoReturn:
        """The situation that the rule is about could not be reached, so nothing is proven."""
        raise Inconclusive(cause, "Check the capabilities that the adapter declares.")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Checks that the calls in the block change nothing."""
        before = self._readback()
        yield
        self._check_unchanged(before)

    @contextmanager
    def refused(self) -> Iterator[None]:
        """Checks that the call in the block is refused as the rule allows, and changes nothing."""
        with self.unchanged():
            self._awaits_refusal = True
            try:
                yield
            except CallRefused as refused:
                self._awaits_refusal = False
                self._judge(refused)
            else:
                step = self._recorder.steps[-1]
                raise self._recorder.broken(None, self._allowed_refusal(), step.answer, step)

    @contextmanager
    def may_refuse(self) -> Iterator[None]:
        """For a rule that a refusal keeps as well as the answer that the block checks."""
        before = self._readback()
        try:
            yield
        except CallRefused as refused:
            self._judge(refused)
            self._check_unchanged(before)

    def _readback(self) -> Any:
        """What "changes nothing" compares."""
        raise NotImplementedError

    def _comparable(self, readback: Any) -> object:
        """The readback as JSON values, without what does not count."""
        raise NotImplementedError

    def _check_unchanged(self, before: Any) -> None:
        last_call = self._recorder.steps[-1]
        after = self._readback()
        if after != before:
            forms = self._comparable(before), self._comparable(after)
            if shown := "; ".join(islice(self._recorder.wording.differences(*forms), 3)):
                raise self._recorder.broken(None, "no change", shown, last_call)
        self._recorder.held("changes nothing", last_call)

    def _judge(self, refused: CallRefused) -> None:
        if refused.refusal.problem not in self._recorder.requirement.refusals:
            step = refused.step
            raise self._recorder.broken(None, self._allowed_refusal(), step.answer, step)
        self._recorder.held(self._allowed_refusal())

    def _allowed_refusal(self) -> str:
        return f"refused: {self._recorder.requirement.refusal_words}"

    def _ask(self, request: Message, kind: type[_Answer], expected: str = "accepted") -> _Answer:
        """A call that the current rule judges."""
        answer = self._recorder.record(request, self._adapter.call)
        if isinstance(answer, Refusal):
            raise CallRefused(answer, self._recorder.steps[-1], expected)
        assert isinstance(answer, kind)
        return answer

    def _prepare(self, request: Message, kind: type[_Answer]) -> _Answer:
        """A call whose refusal is never blamed on a rule, though a rule may call for it."""
        try:
            return self._ask(request, kind)
        except CallRefused as refused:
            if self._awaits_refusal:
                raise
            raise refused.outside_any_rule() from None
