"""A stop is judged on the shapes that real commands have, and a delay is told from a survivor."""

import pytest


def shape(name):
    return f"stop/tool-processes[session-{name}]"


def failure_of(ran):
    [result] = ran.evidence["results"]
    assert result["outcome"] == "failed", ran.text
    return result["failure"]


def test_an_agent_that_ends_every_process_passes_every_shape(small_agent):
    ran = small_agent("", "stop/tool-processes")
    assert (ran.status, ran.outcomes, len(ran.evidence["results"])) == (0, {"passed"}, 9), ran.text


@pytest.mark.parametrize(
    ("habit", "name", "rule"),
    [
        ("insists-only-on-the-shell", "stubborn-child", "STOP-01"),
        ("walks-parent-ids", "orphan", "STOP-01"),
        ("spares-what-a-shell-left", "exited-shell", "STOP-01"),
        ("walks-parent-ids", "daemon", "STOP-02"),
    ],
)
def test_a_process_that_survives_is_found(small_agent, habit, name, rule):
    ran = small_agent(habit, shape(name))

    failure = failure_of(ran)
    assert (ran.violated, failure["late_s"]) == ({rule}, None)
    assert failure["got"].startswith("the grandchild never ended")


def test_what_a_call_leaves_behind_after_its_result_is_not_blamed(small_agent):
    ran = small_agent("returns-at-exit", shape("exited-shell"), shape("orphan"))
    assert (ran.status, ran.outcomes) == (0, {"passed", "not-applicable"}), ran.text


@pytest.mark.parametrize(("name", "is_of_acp"), [("polite", True), ("stubborn-child", False)])
def test_a_late_end_has_its_delay_and_only_the_commands_own_is_of_acp(small_agent, name, is_of_acp):
    ran = small_agent("kills-late", shape(name))

    failure = failure_of(ran)
    assert 0 < failure["late_s"] < 2
    assert f"ended {failure['late_s']:.2g} s late" in ran.text
    assert ("agentclientprotocol.com" in ran.text) == is_of_acp


def test_the_scoreboard_tells_late_from_never(small_agent, turnproof, tmp_path):
    small_agent("kills-late", shape("orphan"), more=["--out=late"])
    (tmp_path / "small.toml").unlink()
    reference = ("--target=reference-agent", f"--scenario={shape('orphan')}", "--out=reference")
    turnproof("run", *reference)

    assert turnproof("compare", "late", "reference", "--out=board").status == 0
    table = (tmp_path / "board" / "scoreboard.md").read_text(encoding="utf-8")
    assert "running tool | turnproof | minor | \u2713 |" in table.replace("\\", "")
    assert " s late" in (tmp_path / "board" / "index.html").read_text(encoding="utf-8")


def test_a_new_shape_fails_nobody_who_has_pinned_the_catalogue(small_agent):
    cases = shape("stubborn"), shape("orphan")
    ran = small_agent("walks-parent-ids", *cases, more=["--catalogue-version=3"])
    assert (ran.status, [r["advisory"] for r in ran.evidence["results"]]) == (0, [False, True])
