"""`junit.xml`. A run that did not pass always has a failure or an error in it."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from turnproof_reports import prose
from turnproof_reports.evidence import Evidence, Problem, Result
from turnproof_reports.text import printable


def render_junit(evidence: Evidence) -> bytes:
    root = Element("testsuites")
    name = printable(f"turnproof: {prose.target_name(evidence)}")
    suite = SubElement(root, "testsuite", name=name, timestamp=evidence.started_at)
    for result in evidence.results:
        _add_case(suite, result, evidence)
    for tag, label, problems in [
        ("failure", "baseline", evidence.baseline_problems),
        ("error", "run", evidence.problems),
    ]:
        for number, problem in enumerate(problems, 1):
            case = SubElement(suite, "testcase", classname="turnproof", name=f"{label} {number}")
            _add_problem(case, tag, label, problem)
    if untested := prose.untested_note(evidence.results):
        case = SubElement(suite, "testcase", classname="turnproof", name="untested tools")
        SubElement(case, "skipped", type="untested", message=printable(untested))
    if evidence.selection.quick:
        case = SubElement(suite, "testcase", classname="turnproof", name="the other cases")
        SubElement(case, "skipped", type="quick", message=prose.QUICK_NOTE)
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        for attribute, tag in [
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ]:
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
        element.set("time", f"{evidence.duration_s:.3f}")
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_case(suite: Element, result: Result, evidence: Evidence) -> None:
    case = SubElement(
        suite,
        "testcase",
        classname=printable(result.scenario),
        name=printable(result.id),
        time=f"{result.duration_s:.3f}",
    )
    if result.failure is not None:
        tag = "failure" if prose.is_failure(result) else "skipped"
        rule = prose.named(str(result.violated), result.failure.title)
        about = ", ".join(filter(None, [result.severity, rule]))
        message = f"{prose.sentence_of(result.breaks[0])} ({about})"
        element = SubElement(case, tag, type=result.outcome, message=printable(message))
        element.text = "\n".join(
            prose.failure_lines(result, evidence.rule_texts, evidence.rule_bases)
        )
    elif result.problem is not None:
        tag = "skipped" if result.advisory or result.is_excused else "error"
        _add_problem(case, tag, result.id, result.problem, result)
    elif result.outcome == "not-applicable":
        SubElement(case, "skipped", type=result.outcome, message=printable(result.reason or ""))


def _add_problem(
    case: Element, tag: str, title: str, problem: Problem, result: Result | None = None
) -> None:
    element = SubElement(case, tag, message=printable(problem.cause))
    element.text = "\n".join(prose.problem_lines(title, problem, result))
