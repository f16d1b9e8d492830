import json

import pytest

from support import adapter

PLAN = ["Fix the form", "Add a logo"]
CASES = [
    {"intent": PLAN, "utterance": "No logo.", "operation": "RETRACT", "removed": [1]},
    {"intent": PLAN, "utterance": "Drop the form.", "Operation": "retract", "removed": [1]},
    {"intent": PLAN, "utterance": "Also add a map.", "operation": "RETRACT", "removed": [1]},
    {"intent": PLAN, "utterance": " ", "operation": "NONE"},
]


def test_a_poor_score_is_counted_and_gates_nothing(turnproof, tmp_path):
    (tmp_path / "c.jsonl").write_bytes("\r\n\r\n".join(map(json.dumps, CASES)).encode("utf-8-sig"))

    ran = turnproof("score", "c.jsonl", "--json")

    assert ran.status == 0
    assert list(json.loads(ran.stdout).values())[1:] == [4, 2, 1, 3, 2, 1, 1, 0, 3]
    assert "NONE read as refused" in turnproof("score", "c.jsonl", "--misses").text


@pytest.mark.parametrize(
    ("text", "target", "status", "cause"),
    [
        ("", (), 2, "has no cases"),
        ('\n{"intent": []}', (), 2, "line 2"),
        (json.dumps(CASES[0]), adapter("faulty", "agreeable"), 3, "does not declare the profile"),
    ],
    ids=range(3),
)
def test_no_figure_is_given_for_nothing(turnproof, tmp_path, text, target, status, cause):
    (tmp_path / "c.jsonl").write_text(text)

    turnproof("score", "c.jsonl", *target).explains(status, cause)
