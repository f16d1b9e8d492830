"""What each item of a suite comes to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from turnproof.base.errors import TurnproofError
from turnproof.base.redaction import without_secrets
from turnproof.runner.case import Finished
from turnproof.runner.plan import Case
from turnproof.testing.suite import Suite
from turnproof_reports import prose
from turnproof_reports.evidence import Problem, Result
from turnproof_reports.text import printable

BASELINE = "baseline"
"""The item for unmatched entries, which belong to no case. A case's id has a slash in it."""


@dataclass
class ItemOutcome:
    state: Literal["passed", "failed", "inconclusive", "known", "skipped"]
    text: str = ""
    finished: Finished | None = None

    @property
    def is_red(self) -> bool:
        return self.state in ("failed", "inconclusive")

    @property
    def counts(self) -> bool:
        """A run of nothing but items that do not count would be green, and prove nothing."""
        result = self.finished and self.finished.result
        is_advisory = result and result.advisory
        if result and result.is_let_off:
            return True
        return self.is_red or (self.state != "skipped" and not is_advisory)


class Answers:
    def __init__(
        self,
        suite: Suite,
        selected: Mapping[str, Case],
        again: Callable[[Case], str],
        *,
        is_shared: bool,
    ) -> None:
        """`is_shared` says that other processes run some of the selected items."""
        self._suite, self._selected, self._again = suite, selected, again
        self._is_shared = is_shared
        self._kept: dict[str, ItemOutcome] = {}
        self._idle: set[str] = set()
        self._any_counts = False

    def of(self, name: str) -> ItemOutcome:
        if name == BASELINE:
            unmatched = self._suite.unmatched
            return ItemOutcome("failed" if unmatched else "passed", _baseline_text(unmatched))
        case = self._suite.cases[name]
        answer = self._kept.pop(name, None) or self._run(case)
        if answer.is_red:
            self._kept[name] = answer  # a plugin that reruns it must not get a luckier try
        return answer if answer.counts else self._unless_nothing_counts(case, answer)

    def _unless_nothing_counts(self, case: Case, answer: ItemOutcome) -> ItemOutcome:
        """Under xdist no process sees every result, so this runs ahead until a case counts."""
        runnable = [other for other in self._selected.values() if other.lacks is None]
        if case.lacks and runnable:
            return answer  # those will see to it
        for other in runnable:
            if not self._any_counts and other.id not in self._idle:
                ahead = self._kept[other.id] = self._run(other)
                if ahead.state == "failed" and self._is_shared:
                    # Its own item may run elsewhere, and win the race there.
                    return ItemOutcome("failed", ahead.text, answer.finished)
        if self._any_counts:
            return answer
        problem = Problem(
            "No selected case counts: each is not applicable, excused, or newer than the pinned "
            "catalogue.",
            "Widen the selection.",
        )
        lines = [*prose.problem_lines("INCONCLUSIVE selection", problem), answer.text]
        return ItemOutcome("inconclusive", "\n".join(lines).strip(), answer.finished)

    def _run(self, case: Case) -> ItemOutcome:
        try:
            selected = [case, *self._selected.values()]
            finished = self._suite.run(case, selected, runs_ahead=not self._is_shared)
        except TurnproofError as error:  # which neither the baseline nor the pin excuses
            finished = Finished(case.not_run(problem_of(error)))
        result = finished.result
        result.again = self._again(case)
        answer = self._judged(result)
        if stale := self._suite.stale_in(result):
            answer = ItemOutcome("failed", f"{_baseline_text(stale)}\n{answer.text}".strip())
        for late in filter(lambda it: it.is_red, map(self._judged, self._suite.late_failures())):
            text = f"An earlier case has failed since its own item passed.\n{late.text}"
            answer = ItemOutcome("failed", f"{text}\n{answer.text}".strip())
        answer.finished = finished
        if answer.counts:
            self._any_counts = True
        else:
            self._idle.add(case.id)
        return answer

    def _judged(self, result: Result) -> ItemOutcome:
        if result.outcome == "passed":
            return ItemOutcome("passed")
        if result.outcome == "not-applicable":
            return ItemOutcome("skipped", printable(result.reason or ""))
        if result.outcome == "inconclusive":
            text = "\n".join(prose.inconclusive_lines([result]))
            is_let_off = result.advisory or result.is_excused
            return ItemOutcome("skipped" if is_let_off else "inconclusive", text)
        lines = prose.failure_lines(result, self._suite.rule_texts, self._suite.rule_bases)
        if result.outcome == "known-failure":
            return ItemOutcome("known", "\n".join(lines))
        return ItemOutcome("skipped" if result.advisory else "failed", "\n".join(lines))


def problem_of(error: TurnproofError) -> Problem:
    return without_secrets(Problem(error.cause, error.next_step))


def _baseline_text(problems: list[Problem]) -> str:
    return "\n".join(line for p in problems for line in prose.problem_lines("FAILED baseline", p))
