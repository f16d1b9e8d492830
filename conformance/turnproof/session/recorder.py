"""Records a case's steps and checks, and knows which rule is being judged.

A journey checks a rule inside `with rule(ID)`. pytest rewrites its asserts, and so the recorder
hears of those that hold as well as those that fail. A block that has checked nothing makes the case
inconclusive, since it would otherwise pass without proving anything.
"""

import ast
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import replace

import msgspec

from turnproof.base.errors import AdapterFault, CallFailed, Inconclusive, NoSuchThing
from turnproof.catalogue.scenario import Links, Requirement
from turnproof.catalogue.source import assert_at, check_in
from turnproof.session.wording import Wording
from turnproof.wire.messages import Message, Refusal
from turnproof_reports.evidence import Check, Failure, Frame, Received, Severity, Step

_MAX_STEP_BYTES = 128 * 1024
_OPERATOR_WORDS = {"==": "", "is": "", "in": "one of ", "not in": "none of "}
_OPERATOR_WORDS |= dict.fromkeys(("!=", "is not"), "anything but ")
REPORT_IT = "This is a fault in turnproof or its catalogue, and not in the target. Report it."

current: ContextVar["Recorder"] = ContextVar("recorder")


class RuleBroken(Exception):
    def __init__(self, rule_id: str, failure: Failure, at_s: float = 0.0) -> None:
        super().__init__(rule_id)
        self.at_s = at_s
        self.rule_id = rule_id
        self.failure = failure


class OutOfReach(Inconclusive):
    """The journey builds on a rule that the adapter cannot test, and that did not hold."""


class CallRefused(Exception):
    """Unless a journey expects it, it breaks the rule being judged, or is inconclusive."""

    def __init__(self, refusal: Refusal, step: Step, expected: str) -> None:
        super().__init__(refusal.problem)
        self.refusal = refusal
        self.step = step
        self.expected = expected

    def outside_any_rule(self) -> Inconclusive:
        return _unprepared(self.step, f"was {self.step.answer}.")


def _unprepared(step: Step, complaint: str) -> Inconclusive:
    return Inconclusive(
        f"Step {step.number}, {step.call}, only prepares the case and {complaint}",
        "Check how the adapter translates that call. If the target has no such thing, refuse it "
        "with the problem `unsupported`.",
    )


def rule(
    rule_id: str,
    *,
    goes_on: bool = False,
    timed: bool = False,
    protocols: Links | None = None,
    severity: Severity | None = None,
) -> AbstractContextManager[None]:
    """Within this block a failed assert, or a refusal that is not expected, breaks the rule.

    With `goes_on`, the rest of the journey stands whatever becomes of the block. With `timed`, a
    wait that runs out breaks the rule too, if a control shows that the target is alive.
    `protocols` are those that ask for this block's checks, in place of the rule's own, and
    `severity` is that of a break in it.
    """
    recorder = current.get()
    recorder.severity = severity
    return recorder.judging(rule_id, goes_on=goes_on, timed=timed, protocols=protocols)


class Recorder:
    def __init__(
        self,
        rules: Mapping[str, Requirement],
        *,
        untestable: Mapping[str, str] | None = None,
        keep_answers: bool = True,
    ) -> None:
        self._keep_answers = keep_answers
        self.wording = Wording()
        self.steps: list[Step] = []
        self.requests: list[Received] = []
        self.clock: Callable[[], float] = lambda: 0.0
        """Gives the time on the timeline."""
        self.untested_tools: list[str] = []
        self.remark: str | None = None
        self.severity: Severity | None = None
        """That of a break in the present block, if it is not the rule's own."""
        self.speaks: str | None = None
        """The target's own protocol."""
        self.has_waited_in_vain = self.is_timed = False
        self.blocks_held: Counter[str] = Counter()
        self.breaks: list[RuleBroken] = []
        """Those that the journey went on past."""
        self._untestable = untestable or {}
        self.skipped = dict(self._untestable)
        """For a rule, why some of its checks do not apply."""
        self.cut_short = set(self._untestable)
        """The rules with a whole block that does not apply."""
        self.said: dict[int, str] = {}
        """For a step's number, the target's own account of what went wrong in it."""
        self._rules = rules
        self._rule: Requirement | None = None
        self._checks = 0
        self._comparison: tuple[str, object, object] | None = None

    @property
    def requirement(self) -> Requirement:
        if self._rule is None:
            raise Inconclusive("The journey makes a check outside any rule.", REPORT_IT)
        return self._rule

    @property
    def is_judging(self) -> bool:
        return self._rule is not None

    def unprepared(self, complaint: str) -> Inconclusive:
        """The last call did not do what the rest of the journey builds on."""
        step = self.steps[-1]
        return _unprepared(step, f"{complaint}. It answered: {step.answer}.")

    @contextmanager
    def judging(
        self, rule_id: str, *, goes_on: bool, timed: bool, protocols: Links | None = None
    ) -> Iterator[None]:
        if rule_id not in self._rules or self._rule is not None:
            raise Inconclusive(f"{rule_id} cannot be judged at this point.", REPORT_IT)
        self._rule, self._checks, self.is_timed = self._rules[rule_id], 0, timed
        if protocols is not None:
            self._rule = replace(self._rule, protocols=protocols)
        try:
            with self._blaming():
                yield
            if self._checks:
                self.blocks_held[rule_id] += 1
            elif rule_id not in self.skipped:
                raise Inconclusive(f"A block for {rule_id} checked nothing.", REPORT_IT)
        except NoSuchThing as absent:
            self.skip(absent.cause)
            self.cut_short.add(rule_id)
            if not goes_on:
                raise
        except (RuleBroken, Inconclusive) as ending:
            if rule_id in self._untestable and not isinstance(ending, AdapterFault):
                if not goes_on:
                    raise OutOfReach(self._untestable[rule_id], "") from None
            elif goes_on and isinstance(ending, RuleBroken):
                self.breaks.append(ending)
            else:
                raise
        finally:
            self._rule, self.is_timed = None, False

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except AssertionError as error:
            raise self.broken(*self.explain(error)) from None
        except CallRefused as refused:
            raise self.broken(None, refused.expected, refused.step.answer, refused.step) from None

    def skip(self, why: str) -> None:
        """A check does not apply. Outside a rule there is none to speak of."""
        if self._rule is not None:
            self.skipped.setdefault(self._rule.id, why)

    def record(self, request: Message, send: Callable[[Message], Message]) -> Message:
        """The step is on record before it is sent, so that one that never returns is shown."""
        step = Step(
            number=len(self.steps) + 1,
            call=self.wording.call(request),
            answer="no answer",
            request=msgspec.to_builtins(request),
        )
        self.steps.append(step)
        started = time.perf_counter()
        try:
            answer = send(request)
        except CallFailed as error:
            step.answer, self.said[step.number] = f"an error: {error.said}", error.said
            raise
        finally:
            step.duration_s = round(time.perf_counter() - started, 6)
        self.wording.learn_names(request, answer)
        step.answer = self.wording.answer(answer)
        if words := answer.own_words():
            self.said[step.number] = words
        if self._keep_answers:
            encoded = msgspec.json.encode(answer)
            fits = len(encoded) <= _MAX_STEP_BYTES
            step.response = msgspec.Raw(encoded) if fits else f"{len(encoded)} bytes"
        return answer

    def note(self, what: str, seen: str, frames: Sequence[Frame] = ()) -> None:
        """A step that is no call: something that the witness did or saw, or a look at a screen."""
        number = len(self.steps) + 1
        kept = list(frames) if self._keep_answers else []
        self.steps.append(Step(number=number, call=what, answer=seen, response=seen, frames=kept))

    def held(self, check: str, step: Step | None = None) -> None:
        self._comparison = None
        if self._rule is not None and self._rule.id not in self._untestable:
            self._checks += 1
            (step or self.steps[-1]).checks.append(Check(self._rule.id, check, held=True))

    def compared(self, operator: str, left: object, right: object) -> None:
        self._comparison = operator, left, right

    def broken(
        self,
        check: str | None,
        expected: str,
        got: str,
        step: Step | None = None,
        late_s: float | None = None,
    ) -> RuleBroken:
        step, judged = step or self.steps[-1], self.requirement
        if judged.id not in self._untestable:
            step.checks.append(Check(judged.id, check or expected, held=False))
        failure = Failure(
            step=step.number, call=step.call, check=check, expected=expected, got=got, late_s=late_s
        )
        failure.severity = self.severity
        if judged is not self._rules[judged.id]:
            failure.basis = judged.basis_for(self.speaks)
        return RuleBroken(judged.id, failure, self.clock())

    def explain(self, error: AssertionError) -> tuple[str | None, str, str]:
        """A failed assert as its text, what it expected and what it got."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        statement = assert_at(frame.filename, frame.lineno or 0)
        check = check_in(statement) if statement else None
        if statement and isinstance(statement.test, ast.Compare) and self._comparison is not None:
            operator, left, right = self._comparison
            words = _OPERATOR_WORDS.get(operator, f"{operator} ")
            return check, words + self.wording.value(right), self.wording.value(left)
        return check, "true", "false"
