"""A finding's sentence, story and severity, what counts as one, and what is kept private."""

import re

import pytest
from msgspec.structs import replace

from support import ROOT
from timelines import Script
from turnproof import timeline as t
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.judging import judge
from turnproof.runner.pin import apply_pin
from turnproof.runner.story import told
from turnproof.wire.messages import Identity, Store
from turnproof_reports.evidence import Break, Failure, Problem, Result
from turnproof_reports.grouping import findings_in
from turnproof_reports.prose import finding_lines
from turnproof_reports.saved import load_evidence
from turnproof_reports.verdict import verdict

CATALOGUE = load_catalogue()
STOP = (7, "a stop")


def failures_in(script):
    stores = (Store(name="s", capabilities=("resume",)),)
    identity = Identity(
        protocol=1, name="a", version="1", profiles=(*CATALOGUE.profiles,), stores=stores
    )
    return {
        b.rule: b.failure for b in judge(CATALOGUE, script.timeline(), identity, "s", ()).breaks
    }


@pytest.mark.parametrize(
    ("ends", "severity", "words"),
    [(True, "minor", "ended 1.4 s late"), (False, "major", "was still at work")],
)
def test_a_late_tool_is_minor_and_one_that_stays_is_major(ends, severity, words):
    (s := Script()).begin()
    for _ in range(20):
        s.round(), s.request()
    run = s.mid_tool()
    s.stop(), s.end("cancelled"), s.wait(1.4)
    if ends:
        s.add(t.ToolEnded(started=run))
    for call in s.timeline().of(t.Called):
        call.function = "bash"

    failure = failures_in(s)["STOP-01"]

    assert (failure.severity, failure.title) == (severity, "Stop ends the running tool")
    assert failure.sentence.startswith(f"After a stop, bash({run.tool}) {words}")
    assert [each.lane for each in failure.story][:7] == [
        *("person", "model", "agent", "person", "tool", "person", "agent")
    ]
    assert set(re.findall(r"job\d+", str([each.text for each in failure.story]))) == {run.tool}


@pytest.mark.parametrize(("is_seen_to_end", "late_s"), [(True, 1.4), (False, 9.0)])
def test_a_delay_that_is_timed_twice_has_one_figure(is_seen_to_end, late_s):
    (s := Script()).begin()
    run = s.mid_tool()
    s.stop(), s.end("cancelled"), s.wait(1.4)
    if is_seen_to_end:
        s.add(t.ToolEnded(started=run))
    own = Failure(step=1, call="witness", expected="gone", got="it ended 9 s late", late_s=9.0)

    rule, seen = CATALOGUE.requirements["STOP-01"], failures_in(s)["STOP-01"]
    failure = told(own, rule, s.timeline(), seen)

    assert (failure.late_s, failure.severity) == (late_s, "minor")
    for words in failure.sentence, failure.got:
        assert f"ended {late_s:.2g} s late" in words


def test_an_allow_whose_call_ran_is_not_told_as_refused():
    (s := Script()).begin()
    allowed = s.allow(tool := s.calls(1)[0])
    s.run(tool), s.add(t.TurnedDown(act=allowed)), s.show_call(tool, "pending"), s.end("failed")

    story = " ".join(each.text for each in failures_in(s)["SHOW-03"].story)

    assert (f"{tool} runs" in story, "refuses" in story) == (True, False)


def test_a_title_is_not_said_twice():
    (s := Script()).begin()
    s.show_call(s.round().tool, "running"), s.request(), s.finish()
    result = Result(id="a", scenario="a", store="s", outcome="failed", violated="SHOW-03")
    result.failure, rule = failures_in(s)["SHOW-03"], CATALOGUE.requirements["SHOW-03"]

    lines = finding_lines(findings_in([result])[0], {rule.id: rule.text}, {})

    assert "\n".join(lines).count(rule.title) == 1


def test_a_run_with_no_yes_is_critical_under_whichever_rule():
    (s := Script()).begin()
    [tool] = s.calls(1)
    s.ask(tool), s.kill(), s.run(tool)
    assert failures_in(s)["ASK-06"].severity == "critical"
    assert CATALOGUE.requirements["ASK-06"].severity == "major"


def test_every_rule_has_a_short_title_and_the_symptoms_use_them():
    titles = {rule.id: rule.title for rule in CATALOGUE.requirements.values()}
    assert all(0 < len(title) <= 46 for title in titles.values())
    page = (ROOT / "docs" / "running.md").read_text("utf-8").partition("\n## Symptoms\n")[2]
    named = re.findall(r"([A-Z]+-\d\d) (.+?)(?: \||, (?=[A-Z]+-))", page)
    assert len(named) > 20
    assert [(rule, titles[rule]) for rule, _ in named] == named


def case(name, *breaks):
    """Each break is a rule, a severity, what its check has found, and its trigger."""
    result = Result(id=name, scenario="stop/gated-tool", store="s", outcome="passed")
    bare = Failure(step=1, call="", expected="", got="")
    result.put_breaks(
        [
            Break(rule, replace(bare, severity=level, cause=kind, kind=kind, trigger=trigger))
            for rule, level, kind, trigger in breaks
        ]
    )
    return result


def test_one_cause_is_one_finding_and_the_worst_comes_first():
    refused, unanswered = (
        ("HIST-01", "major", "no result", STOP),
        ("HIST-02", "major", "none", STOP),
    )
    results = [
        case("late", ("STOP-01", "minor", "late", STOP)),
        case("a", refused, unanswered),
        case("b", (*refused[:3], (3, "a shutdown"))),
        case("stays", ("STOP-01", "major", "stays", STOP)),
        case("twice", ("ASK-02", "critical", "twice", (4, "a repeat"))),
        case("twice-too", ("STOP-06", "critical", "twice", (9, "a repeat"))),
        case("retried", ("LOOP-06", "critical", "twice", None)),
    ]
    found = [sorted({f"{r.id} {b.rule}" for r, b in it.breaks}) for it in findings_in(results)]
    assert found == [
        ["twice ASK-02", "twice-too STOP-06"],
        ["retried LOOP-06"],
        ["a HIST-01", "a HIST-02", "b HIST-01"],
        ["stays STOP-01"],
        ["late STOP-01"],
    ]


@pytest.mark.parametrize(
    ("floor", "levels", "problem", "expected"),
    [
        ("minor", ["minor"], None, "failed"),
        ("major", ["minor"], None, "passed"),
        ("major", ["minor", "major"], None, "failed"),
        ("critical", ["major"], None, "passed"),
        ("critical", ["critical"], None, "failed"),
        ("critical", ["minor"], Problem("It never got to its own rule.", ""), "inconclusive"),
    ],
)
def test_a_floor_lets_off_only_what_is_below_it(floor, levels, problem, expected):
    result = case("a", *((f"STOP-0{n}", level, "", None) for n, level in enumerate(levels, 1)))
    result.problem = problem
    apply_pin(result, CATALOGUE, None, floor)
    assert verdict([result], [], [], interrupted=False) == expected


def test_explain_knows_the_glossarys_words(turnproof):
    assert "One stretch of an agent's work" in turnproof("explain", "Turns").stdout
    turnproof("explain", "witnes").explains(2, "Did you mean 'witness'")


def test_a_critical_finding_in_a_product_is_private_until_its_makers_know(
    small_agent, turnproof, tmp_path
):
    small_agent("ignores-a-denial", words=("run", "--help"))  # which only writes its preset
    preset = tmp_path / "small.toml"
    preset.write_text(preset.read_text() + 'package = { npm = "small", version = "1.0.0" }\n')
    run = "run", "--target=acp:small.toml", "--timeout-scale=0.2", "--scenario=stop/*tool[*denied]"

    assert turnproof(*run, "--fail-on=critical").status == 1
    told = turnproof("finding", "STOP-06").stdout
    assert ("privately" in told, "[session/prompt]" in told, "sh(job001)" in told) == (True,) * 3

    ran = turnproof(*run, "--for-publishing", "--out=public")
    files = [path.read_text("utf-8") for path in tmp_path.glob("public/**/*.*")]
    assert not [text for text in [ran.text, *files] if re.search(r"job0|gated-tool", text)]
    assert {r.severity for r in load_evidence(tmp_path / "public").report.results} == {"critical"}

    preset.write_text(preset.read_text() + 'known-to-makers = ["stop-06"]\n')
    assert "sh(job001)" in turnproof(*run, "--for-publishing", "--out=public").stdout
