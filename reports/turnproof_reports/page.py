"""`index.html`: the verdict, the matrix, and every case with its steps."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec

from turnproof_reports import prose
from turnproof_reports.evidence import Evidence, Problem, Result, Trace
from turnproof_reports.frame_picture import frame_svg
from turnproof_reports.matrix import matrix, stores_of
from turnproof_reports.templating import render
from turnproof_reports.text import shorten

_WORST_FIRST = ("failed", "inconclusive", "known-failure", "passed", "not-applicable")
_MOST_ANSWER_CHARACTERS = 40_000
_MOST_DRAWN_AT_ONCE = 100


def render_page(evidence: Evidence, traces: Mapping[str, Trace]) -> str:
    broken: dict[str, list[Result]] = defaultdict(list)
    unexercised: dict[Problem, list[Result]] = defaultdict(list)
    for result in evidence.results:
        if result.outcome == "failed" and result.violated:
            broken[result.violated].append(result)
        if result.problem is not None and result.problem not in evidence.problems:
            unexercised[result.problem].append(result)
    return render(
        "run.html",
        evidence=evidence,
        prose=prose,
        broken=dict(sorted(broken.items())),
        unexercised=unexercised,
        stores=stores_of(evidence),
        rows=matrix(evidence),
        results=sorted(evidence.results, key=lambda result: _WORST_FIRST.index(result.outcome)),
        traces=traces,
        most_drawn=_MOST_DRAWN_AT_ONCE,
        as_json=_as_json,
        frame_svg=frame_svg,
    )


def _as_json(value: object) -> str:
    return shorten(
        msgspec.json.format(msgspec.json.encode(value)).decode(), _MOST_ANSWER_CHARACTERS
    )
