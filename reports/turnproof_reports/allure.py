"""Cases in Allure's own model, for `allure-results/` and for `pytest --alluredir`."""

import hashlib
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from allure_commons import model2
from allure_commons.logger import AllureMemoryLogger
from allure_commons.model2 import Label, Status, StatusDetails, TestResult, TestStepResult
from allure_commons.types import AttachmentType, LabelType, LinkType

from turnproof_reports import prose
from turnproof_reports.evidence import Basis, Evidence, Outcome, Result, Step, Trace
from turnproof_reports.frame_picture import frame_svg
from turnproof_reports.text import markdown, printable, printable_lines

_STATUS: dict[Outcome, str] = {
    "passed": Status.PASSED,
    "failed": Status.FAILED,
    "known-failure": Status.SKIPPED,
    "not-applicable": Status.SKIPPED,
    "inconclusive": Status.BROKEN,
}
_SEVERITY = {"critical": "critical", "major": "normal", "minor": "minor"}


@dataclass
class CaseWriter:
    """Fills in tests, and keeps the files that they attach."""

    rule_texts: Mapping[str, str]
    rule_bases: Mapping[str, Basis]
    scenario_texts: Mapping[str, str]
    is_large: bool = False
    """A case that has passed then names its file in `cases/`, and attaches no copy of it."""
    files: dict[str, bytes] = field(default_factory=dict)

    def fill(self, test: TestResult, result: Result, trace: Trace | None) -> None:
        """All but the test's identity and times."""
        is_let_off = result.is_excused or (result.advisory and result.outcome != "passed")
        test.name = printable(result.id)
        test.status = Status.SKIPPED if is_let_off else _STATUS[result.outcome]
        test.statusDetails = StatusDetails(
            message="\n".join(self._lines(result)), known=result.outcome == "known-failure"
        )
        rules = [f"- {markdown(f'{r}: {self.rule_texts.get(r)}')}" for r in result.rules]
        summary = markdown(self.scenario_texts.get(result.scenario, ""))
        test.description = "\n".join([summary, "", *rules])
        labels = [
            (LabelType.FEATURE, result.scenario.partition("/")[0]),
            (LabelType.STORY, result.scenario),
            *((LabelType.TAG, tag) for tag in (result.outcome, *result.rules)),
            *([(LabelType.SEVERITY, _SEVERITY[result.severity])] if result.severity else []),
            *(("rule", rule) for rule in result.rules),
        ]
        test.labels += [Label(name, printable(value)) for name, value in labels]
        # Those that it has must stay, or Allure 3 takes pytest's cases for retries of one test.
        test.parameters.append(model2.Parameter("store", printable(result.store)))
        for rule in result.rules:
            link = self.rule_bases.get(rule, Basis()).link or ""
            if link.startswith(("https://", "http://")):  # saved evidence may hold any text
                test.links.append(model2.Link(LinkType.LINK, printable(link), printable(rule)))
        if trace is not None:
            test.steps += self._steps(trace, result.started_at or test.start / 1e3)
            if self.is_large and result.outcome == "passed":
                test.description += f"\n\n{markdown(f'Its whole record is {result.trace}.')}"
            else:
                self._attach(test, "steps", AttachmentType.JSON, msgspec.json.encode(trace))
            if trace.log:
                log = printable_lines(trace.log).encode()
                self._attach(test, "the adapter's log", AttachmentType.TEXT, log)

    def _lines(self, result: Result) -> list[str]:
        if result.failure is not None:
            return prose.failure_lines(result, self.rule_texts, self.rule_bases)
        if result.problem is not None:
            return prose.problem_lines(result.id, result.problem, result)
        return [printable(result.reason or result.note or "")]

    def _steps(self, trace: Trace, started: float) -> Iterator[TestStepResult]:
        for step in trace.steps:
            shown = TestStepResult(name=printable(f"{step.call}: {step.answer}"))
            _finish(shown, _status(step), started, step.duration_s)
            shown.steps = [
                TestStepResult(
                    name=printable(f"{check.rule}: {check.text}"),
                    status=Status.PASSED if check.held else Status.FAILED,
                )
                for check in step.checks
            ]
            for frame in step.frames:
                self._attach(shown, "screen", AttachmentType.SVG, frame_svg(frame).encode())
            started += step.duration_s
            yield shown

    def _attach(
        self, item: model2.ExecutableItem, name: str, kind: AttachmentType, content: bytes
    ) -> None:
        source = model2.ATTACHMENT_PATTERN.format(prefix=uuid.uuid4(), ext=kind.extension)
        item.attachments.append(model2.Attachment(name, source, kind.mime_type))
        self.files[source] = content


def render_allure(
    evidence: Evidence, traces: Mapping[str, Trace], *, is_large: bool
) -> Iterator[tuple[str, bytes]]:
    """File names and their contents. They come from the evidence, so a lost case is there too."""
    writer = CaseWriter(evidence.rule_texts, evidence.rule_bases, evidence.scenario_texts, is_large)
    logger = AllureMemoryLogger()  # type: ignore[no-untyped-call]
    for test in _tests(evidence, traces, writer):
        logger.report_result(test)  # type: ignore[no-untyped-call]
        name = model2.TEST_CASE_PATTERN.format(prefix=test.uuid)
        yield name, msgspec.json.encode(logger.test_cases.pop())
        while writer.files:
            yield writer.files.popitem()


def new_test(place: str, name: str, status: str, started: float, seconds: float = 0) -> TestResult:
    """Allure takes tests of one place and name for runs of the same test."""
    history = hashlib.sha256(printable(f"{place} {name}").encode()).hexdigest()[:32]
    test = TestResult(uuid=str(uuid.uuid4()), historyId=history, testCaseId=history)
    test.name = test.fullName = printable(name)
    test.stage = "finished"
    _finish(test, status, started, seconds)
    return test


def _tests(
    evidence: Evidence, traces: Mapping[str, Trace], writer: CaseWriter
) -> Iterator[TestResult]:
    place = f"{evidence.target.name} {prose.platform_name(evidence)}"
    run_started = datetime.fromisoformat(evidence.started_at).timestamp()
    for result in evidence.results:
        started = result.started_at or run_started
        test = new_test(place, result.id, Status.UNKNOWN, started, result.duration_s)
        test.labels = [
            Label(LabelType.PARENT_SUITE, printable(prose.target_name(evidence))),
            Label(LabelType.SUITE, printable(result.scenario)),
            Label(LabelType.FRAMEWORK, "turnproof"),
        ]
        writer.fill(test, result, traces.get(result.id))
        yield test
    for status, label, problems in [
        (Status.FAILED, "baseline", evidence.baseline_problems),
        (Status.BROKEN, "run", evidence.problems),
    ]:
        for number, problem in enumerate(problems, 1):
            test = new_test(place, f"{label} {number}", status, run_started)
            lines = prose.problem_lines(label, problem)
            test.statusDetails = StatusDetails(message="\n".join(lines))
            yield test
    if evidence.selection.quick:
        test = new_test(place, "the other cases", Status.SKIPPED, run_started)
        test.statusDetails = StatusDetails(message=prose.QUICK_NOTE)
        yield test
    if untested := prose.untested_note(evidence.results):
        test = new_test(place, "untested tools", Status.SKIPPED, run_started)
        test.statusDetails = StatusDetails(message=printable(untested))
        yield test


def _status(step: Step) -> str:
    if step.response is None:
        return Status.BROKEN
    return Status.PASSED if all(check.held for check in step.checks) else Status.FAILED


def _finish(item: model2.ExecutableItem, status: str, started: float, seconds: float) -> None:
    item.status = status
    item.start, item.stop = int(started * 1e3), int((started + seconds) * 1e3)
