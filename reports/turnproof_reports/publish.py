"""The files of one run's evidence folder."""

import re
from collections.abc import Iterator, Mapping

import msgspec

from turnproof_reports.case_files import are_large, pack
from turnproof_reports.evidence import Evidence, Trace, cast_file
from turnproof_reports.junit import render_junit
from turnproof_reports.packed import PackedFiles
from turnproof_reports.page import render_page
from turnproof_reports.statement import statement
from turnproof_reports.summary import render_summary

# The last two stand for the subfolders, which must not be a file or a link.
RESERVED_NAMES = (
    "evidence.json",
    "index.html",
    "summary.md",
    "junit.xml",
    "statement.json",
    "cases/.turnproof",
    "allure-results/.turnproof",
)


def trace_file(number: int, case_id: str) -> str:
    return f"cases/{number:03}-{re.sub(r'[^a-z0-9]+', '-', case_id.lower()).strip('-')[:80]}.json"


def evidence_files(evidence: Evidence, traces: Mapping[str, Trace]) -> Mapping[str, bytes]:
    """`evidence.json` comes last, so that a folder that has it is complete."""
    from turnproof_reports.allure import render_allure  # Allure's library is slow to import

    truth, is_large = pretty_json(evidence), are_large(traces)
    files = PackedFiles(_case_files(evidence, traces, is_large=is_large))
    for name, content in render_allure(evidence, traces, is_large=is_large):
        files[f"allure-results/{name}"] = content
    files["junit.xml"] = render_junit(evidence)
    files["summary.md"] = render_summary(evidence).encode()
    files["index.html"] = render_page(evidence, traces).encode()
    files["statement.json"] = pretty_json(statement(evidence, truth))
    files["evidence.json"] = truth
    return files


def _case_files(
    evidence: Evidence, traces: Mapping[str, Trace], *, is_large: bool
) -> Iterator[tuple[str, bytes]]:
    """Only those that somebody is likely to open are indented."""
    for result in evidence.results:
        if result.trace:
            trace = traces[result.id]
            if result.outcome == "passed":
                yield result.trace, msgspec.json.encode(pack(trace) if is_large else trace) + b"\n"
            else:
                yield result.trace, pretty_json(trace)
            if trace.film:
                yield cast_file(result.trace), trace.film.cast.encode()


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
