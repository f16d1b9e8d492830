"""What every driver has: restarts, checks, and the refusals that a rule expects."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import islice, takewhile
from typing import Any, NoReturn, Self

import msgspec

from turnproof.base.errors import CallFailed, Inconclusive, NoSuchThing
from turnproof.session.absence import no_such_thing
from turnproof.session.crash_points import crash_points_of
from turnproof.session.races import Races
from turnproof.session.recorder import CallRefused, RuleBroken
from turnproof.session.session import Session
from turnproof.wire.messages import Close, Done, Message


class Driver:
    """A group of verbs, as a journey calls them. The drivers of one case share a session."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.identity = session.identity
        """The target's answer to `hello`."""
        self._recorder = session.recorder

    def open(self) -> None:
        """Opens the case's folder, in a new process if the last one has ended."""
        self.session.open()

    def shut_down(self) -> None:
        """Sends `close`. The adapter's process lives on."""
        self.session.prepare(Close(), Done)

    def restart(self) -> None:
        """Shuts down, ends the adapter's process and opens the same folder from a new one."""
        self.shut_down()
        self.session.adapter.close()
        self.open()

    def kill(self) -> None:
        """Kills the adapter with all its descendants. `open` starts it again."""
        self.session.adapter.kill()
        self._recorder.note("kill the runtime", "done")

    def kill_during(self, request: Message, point: int) -> None:
        """Sends the request, and kills at that crash point, or after the answer if it has fewer."""
        points = crash_points_of(self.session)
        points.before(point)
        self.begin_call(request)
        landing = points.kill(point, self.session.adapter.connection().has_answered)
        self._recorder.note(f"kill at crash point {point}", f"landed {landing.where}")

    def new_goal(self) -> None:
        """Shuts down, and opens an empty folder."""
        self.shut_down()
        self.session.move_to_a_new_folder()
        self.open()

    def elsewhere(self) -> Self:
        """This driver in another adapter process, which opens the same folder."""
        other = self.session.forked().driver(type(self))
        other.open()
        return other

    def begin_call(self, request: Message) -> Callable[[], Message]:
        """Sends a request and does not wait. Call what is returned for its answer or refusal."""
        return self.session.begin(request)

    def has_answered(self) -> bool:
        """Whether the call that `begin_call` sent has its answer. It does not wait."""
        return self.session.adapter.connection().has_answered()

    def race(self, calls: Sequence[tuple["Driver", Message]]) -> list[Message | None]:
        """Has each process make its call at the same time. None stands for an error."""
        return self.session.driver(Races).race([(racer.session, call) for racer, call in calls])

    def rounds(self, wanted: int) -> Iterator[int]:
        """Counts from 1, until the races of that many rounds have been seen to overlap."""
        return self.session.driver(Races).rounds(wanted)

    def up_to(self, most: int) -> Iterator[int]:
        """Counts from 1, for piling things up. On a slow target it stops early, and says so."""
        return self.session.waiter.up_to(most)

    def wait_briefly_for(self, what: str, condition: Callable[[], object]) -> None:
        """Waits for what a correct target may or may not do."""
        came = self.session.waiter.until(condition, due=True)
        self._recorder.note(f"wait for {what}", "seen" if came else "not seen")

    def give_it_a_moment(
        self, to: str, until: Callable[[], object] | None = None, *, moments: float = 1
    ) -> None:
        """Waits up to a sixtieth of a call's limit for something that the target does unseen."""
        self.session.waiter.for_a_moment(until or (lambda: False), moments)
        self._recorder.note(f"give the target a moment to {to}", "done")

    @property
    def moment_s(self) -> float:
        """How long a moment is."""
        return self.session.waiter.moment_s

    @property
    def patience_s(self) -> float:
        """How long a long hold is, by `--patience`."""
        return self.session.adapter.launch.patience_s

    def hold_for(self, seconds: float) -> None:
        """Leaves everything as it is for that long, as a person who is away does."""
        self.session.waiter.for_a_moment(lambda: False, seconds / self.moment_s)
        self._recorder.note(f"do nothing for {seconds:g} s", "done")

    def declares(self, capability: str) -> bool:
        """Whether the case's store has that capability."""
        stores = (each for each in self.identity.stores if each.name == self.session.opening.store)
        return any(capability in each.capabilities for each in stores)

    @contextmanager
    def optional(self) -> Iterator[None]:
        """If the target has no such thing as a call in this block, the journey goes on after it."""
        try:
            yield
        except NoSuchThing as absent:
            self._recorder.skip(absent.cause)

    @contextmanager
    def unless_refused(self) -> Iterator[None]:
        """Takes a refusal in the block to mean that the target has no such thing."""
        try:
            yield
        except CallRefused as refused:
            raise no_such_thing(refused.step.call, refused.refusal) from None

    def skip(self, why: str) -> None:
        """Says that one of the rule's checks does not apply to this target."""
        self._recorder.skip(why)

    def does_not_apply(self, why: str) -> NoReturn:
        """The target has no such thing as the journey needs next, as if a call had said so."""
        raise NoSuchThing(why)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """Makes an error from the adapter in the block break the rule. Use it after a kill."""
        try:
            yield
        except CallFailed as error:
            raise self._recorder.broken(None, "an answer", f"an error: {error.said}") from None

    def expect(self, what: str, got: object, expected: object) -> None:
        """A check with a name. Outside a rule, a mismatch makes the case inconclusive."""
        recorder, show = self._recorder, self._recorder.wording.value
        if got == expected:
            recorder.held(what)
        elif recorder.is_judging:
            raise recorder.broken(what, show(expected), show(got))
        else:
            raise recorder.unprepared(f"shows {what} as {show(got)}, and not {show(expected)}")

    def tries(self, times: int) -> Iterator[AbstractContextManager[None]]:
        """Tries a racy rule that often: `for attempt in run.tries(20): with attempt: ...`."""
        recorder = self._recorder
        endings: list[RuleBroken] = []
        made, broke, can_go_on = 0, 0, True

        @contextmanager
        def attempt() -> Iterator[None]:
            nonlocal made, broke, can_go_on
            before = len(recorder.breaks)
            try:
                yield
            except RuleBroken as broken:
                endings.append(broken)
                recorder.breaks.append(broken)
            except (Inconclusive, CallRefused):
                if not broke:
                    raise
                made, can_go_on = made - 1, False  # perhaps because of what was broken
            made += 1
            broke += len(recorder.breaks) > before

        # A target that hangs costs a time limit in each try, and once is enough to know.
        while made < times and can_go_on and not (broke and recorder.has_waited_in_vain):
            yield attempt()
        if times > 1:
            tally = f"broke in {broke} of" if broke else "held in all"
            recorder.remark = f"It {tally} {made} tries."
        if endings:  # the first break is raised only now, so that the tally is whole
            raise endings[0]

    def accepted(self) -> None:
        """Counts the last call as a check, where all that is asked is that it was not refused."""
        self._recorder.held("accepted")

    def give_up(self, cause: str) -> NoReturn:
        """Ends the case as inconclusive: what the rule is about could not be reached."""
        raise Inconclusive(cause, "Check the capabilities that the adapter declares.")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Checks that the calls in the block change nothing."""
        before = self.readback()
        yield
        self._check_unchanged(before)

    @contextmanager
    def refused(self) -> Iterator[None]:
        """Checks that the call in the block is refused as the rule allows, and changes nothing."""
        before, self.session.awaits_refusal = self.readback(), True
        try:
            yield
        except CallRefused as refused:
            self._judge(refused)
        except NoSuchThing as absent:
            self.session.awaits_refusal = False
            if "unsupported" not in self._recorder.requirement.refusals:
                self._check_unchanged(before, counts=False)
                self.skip(absent.cause)
                return
        else:
            step = self._recorder.steps[-1]
            raise self._recorder.broken(None, self._allowed_refusal(), step.answer, step)
        finally:
            self.session.awaits_refusal = False
        self._check_unchanged(before)

    @contextmanager
    def may_refuse(self) -> Iterator[None]:
        """Lets a refusal keep the rule as well, if the rule allows it and nothing has changed."""
        before = self.readback()
        try:
            yield
        except CallRefused as refused:
            self._judge(refused)
            self._check_unchanged(before)

    # What a driver of your own may override.

    def readback(self) -> Any:
        """Reads what `unchanged` and `refused` compare."""
        raise NotImplementedError(f"{type(self).__name__} has no readback")

    def comparable(self, readback: Any) -> object:
        """The readback as JSON values, without what does not count as a change."""
        return msgspec.to_builtins(readback) | {"native": None}

    def hear(self, news: Message) -> None:
        """Takes a notification from the adapter."""

    def controls(self) -> Iterable[Message]:
        """Requests that change nothing. An answer to one shows that the target is alive."""
        return ()

    def last_words(self) -> str | None:
        """Returns the target's own account of what went wrong, after a bad ending."""
        return None

    def forget(self) -> None:
        """Drops what it knows of the last folder, after `new_goal`."""

    def finish(self) -> None:
        """The harness calls it once, however the case has ended."""

    def _check_unchanged(self, before: Any, *, counts: bool = True) -> None:
        last_call = self._recorder.steps[-1]
        after = self.readback()
        if after != before:
            forms = self.comparable(before), self.comparable(after)
            if shown := "; ".join(islice(self._recorder.wording.differences(*forms), 3)):
                raise self._recorder.broken(None, "no change", shown, last_call)
        if counts:
            self._recorder.held("changes nothing", last_call)

    def _judge(self, refused: CallRefused) -> None:
        if refused.refusal.problem not in self._recorder.requirement.refusals:
            step = refused.step
            raise self._recorder.broken(None, self._allowed_refusal(), step.answer, step)
        self._recorder.held(self._allowed_refusal())

    def _allowed_refusal(self) -> str:
        return f"refused: {self._recorder.requirement.refusal_words}"


def drivers_of(journey: Callable[..., object]) -> list[type[Driver]]:
    """Returns the drivers that the journey's first parameters are annotated with."""
    hints = inspect.get_annotations(journey, eval_str=True)
    kinds: Iterator[Any] = map(hints.get, inspect.signature(journey).parameters)
    return list(takewhile(lambda kind: inspect.isclass(kind) and issubclass(kind, Driver), kinds))
