"""`index.html`: the verdict, the matrix, and every case with its steps."""

from collections.abc import Mapping

import msgspec

from turnproof_reports import prose
from turnproof_reports.evidence import Evidence, Trace, cast_file
from turnproof_reports.finding import PRIVATELY, request_of
from turnproof_reports.frame_picture import frame_svg
from turnproof_reports.matrix import matrix, stores_of
from turnproof_reports.templating import render
from turnproof_reports.text import shorten

_WORST_FIRST = ("failed", "inconclusive", "known-failure", "passed", "not-applicable")
_MOST_ANSWER_CHARACTERS = 40_000
# A browser needs a second to read 30 MB. So a large page packs all but its worst cases' steps.
_MOST_CASES_UNPACKED, _CASES_IN_A_PACK = 500, 100


def render_page(evidence: Evidence, traces: Mapping[str, Trace]) -> str:
    cases = len(evidence.results)
    return render(
        "run.html",
        evidence=evidence,
        prose=prose,
        findings=prose.findings_of(evidence),
        request_of=request_of,
        privately=PRIVATELY,
        unexercised=prose.by_cause(evidence),
        stores=stores_of(evidence),
        rows=matrix(evidence),
        results=sorted(
            prose.worst_first(evidence), key=lambda result: _WORST_FIRST.index(result.outcome)
        ),
        traces=traces,
        drawn=cases if cases <= _MOST_CASES_UNPACKED else _CASES_IN_A_PACK,
        cases_in_a_pack=_CASES_IN_A_PACK,
        as_json=_as_json,
        frame_svg=frame_svg,
        cast_file=cast_file,
    )


def _as_json(value: object) -> str:
    return shorten(
        msgspec.json.format(msgspec.json.encode(value)).decode(), _MOST_ANSWER_CHARACTERS
    )
