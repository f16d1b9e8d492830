"""The benchmark must not call a bug caught when something else may have broken its rule."""

from types import SimpleNamespace

import pytest

from known_bugs.bugs import HERE, Bug, Release, judge, load_bugs
from known_bugs.table import markdown
from turnproof.clients.acp.preset import SHIPPED
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof_reports.evidence import Failure, Result, Selection
from turnproof_reports.verdict import standing

RULE = "PROV-01"


def bug(*, has_a_fix=True, tuned=True, **more):
    releases = {"having": Release("1"), "without": Release("2") if has_a_fix else None}
    return Bug(tuned=tuned, report="", bug="", rules=(RULE,), preset="a", **releases, **more)


def run(*cases, profiles=()):
    """Each case is an outcome, or else what a failed case got."""
    results = [Result(id="plain", scenario="", store="", outcome="passed")] if cases else []
    for case in cases:
        result = Result(id="a-case", scenario="", store="", outcome="failed", rules=(RULE,))
        if case in ("passed", "inconclusive"):
            result.outcome, result.held = case, (RULE,)
        else:
            result.violated, result.failure = RULE, Failure(step=1, call="", expected="", got=case)
        results.append(result)
    return SimpleNamespace(
        command="turnproof run",
        interrupted=False,
        results=results,
        requirements={RULE: standing(RULE, results)},
        selection=Selection(profiles=profiles),
    )


@pytest.mark.parametrize(
    ("words", "having", "without", "state"),
    [
        (None, run("ten tries"), run("passed"), "caught"),
        (None, run("passed"), run("passed"), "missed"),
        (None, run("inconclusive"), run("passed"), "missed"),
        (None, run(), run("passed"), "undecided"),
        (None, run("ten tries"), run(), "undecided"),
        (None, run("ten tries"), run("inconclusive"), "undecided"),
        (None, run("ten tries", "end_turn"), run("end_turn"), "undecided"),
        (None, run("ten tries"), None, "undecided"),
        ("tries", run("ten tries"), None, "caught"),
        ("tries", run("ten tries", "end_turn"), run("end_turn"), "caught"),
        ("tries", run("ten tries"), run("inconclusive"), "undecided"),
        ("tries", run("end_turn"), run("passed"), "missed"),
        ("end_turn", run("ten tries", "end_turn"), run("end_turn"), "undecided"),
    ],
)
def test_a_bug_is_caught_only_if_its_break_is_told_from_others(words, having, without, state):
    assert judge(bug(words=words, has_a_fix=bool(without)), having, without).state == state


def test_the_figure_counts_tuned_bugs_apart():
    bugs = {
        "found": bug(),
        "other-cause": bug(tuned=False, words="never said"),
        "gone": bug(tuned=False, unavailable="It needs a login."),
    }
    runs = {
        ("found", "with"): run("ten tries", profiles=("provider",)),
        ("found", "without"): run("passed"),
        ("other-cause", "with"): run("ten tries"),
    }

    tuned, _, unseen, table = markdown(bugs, runs).split("\n\n")

    assert tuned.startswith("**Of 1 bugs that turnproof was tuned on, it caught 1.** Judged by")
    assert "1 bugs that turnproof was not tuned on, it caught 0.** Missed: 1." in unseen
    assert "| Unavailable. It needs a login. |" in table
    assert "caught 0.** Not run: 1." in markdown(bugs, {})


def test_a_bug_that_was_tuned_on_after_a_miss_stays_a_miss_at_first_sight():
    runs = {("late", "with"): run("ten tries"), ("late", "without"): run("passed")}

    tuned, _, unseen, table = markdown({"late": bug(first_sight="missed")}, runs).split("\n\n")

    assert "1 bugs that turnproof was tuned on, it caught 1." in tuned
    assert "1 bugs that turnproof was not tuned on, it caught 0.** Missed: 1." in unseen
    assert "| Missed. That was at first sight" in table


def test_each_entry_names_a_preset_or_a_valid_app():
    for each in load_bugs().values():
        if each.app:
            module = AgUiFile.load(HERE / "apps" / f"{each.app}.toml").command[3].partition(":")[0]
            assert (HERE / "apps" / f"{module}.py").is_file()
        else:
            assert (SHIPPED / f"{each.preset}.toml").is_file()


def test_a_run_may_be_cut_short_only_once_it_has_shown_the_bug():
    for case, state in (("ten tries", "caught"), ("passed", "undecided")):
        (having := run(case)).interrupted = True
        assert judge(bug(), having, run("passed")).state == state
