import json
import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT, adapter
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.explorer.model import legal_steps, load_model
from turnproof.runner.explorer.strategy import walks
from turnproof.runner.explorer.walker import Walker

SAVED = ROOT / "tests" / "fixtures" / "quiet-then-poll.json"
MUTANT = ("--mutant", "turn-only-effect-id")
BIND = [
    {"do": "add_monitor", "todo": "m1", "due": True},
    {"do": "guard", "turn": "t1", "todo": "m1"},
]


@pytest.fixture
def replay(turnproof, tmp_path):
    def run(document, *arguments):
        text = document if isinstance(document, str) else json.dumps(document, indent=1)
        (tmp_path / "steps.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return turnproof("replay", "steps.json", *arguments)

    return run


def saved_in(folder):
    return json.loads((folder / "turnproof-explore" / "counterexample.json").read_bytes())


@pytest.mark.parametrize("profile", ["monitor", "interactive", "intent", "durability"])
@settings(max_examples=8)
@given(data=st.data())
def test_a_drawn_walk_is_legal_after_it_is_saved(profile, data):
    catalogue = load_catalogue()
    model, declared = load_model(catalogue, profile), tuple(catalogue.capabilities)
    walker = Walker(model, catalogue.requirements, {"any": declared}, None, None, profile)

    walk = data.draw(walks(walker))

    steps = msgspec.json.decode(msgspec.json.encode(walk.steps), type=tuple[model.move_type, ...])
    assert legal_steps(model, msgspec.structs.replace(walk, steps=steps), declared) == walk.steps


def test_it_finds_nothing_on_the_reference(turnproof, tmp_path):
    ran = turnproof("explore", "--profile=monitor", "--seed=1", "--steps=400")

    assert ran.status == 0
    assert "No rule was broken in 400 steps" in ran.text
    assert "Checked: MON-01 to MON-" in ran.text
    assert not (tmp_path / "turnproof-explore" / "counterexample.json").exists()
    assert not (tmp_path / ".hypothesis").exists()


def test_it_finds_a_defect_and_shrinks_it_and_a_seed_repeats(turnproof, tmp_path):
    found = []
    for env in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2", "PYTHONOPTIMIZE": "1", "CI": "1"}):
        ran = turnproof("explore", *MUTANT, "--store=sqlite", "--seed=3", "--steps=20000", env=env)
        assert ran.status == 1
        saved = saved_in(tmp_path)
        found.append((saved, re.findall(r"\d+ steps in \d+ walks?", ran.text)[-1]))

    assert found[0] == found[1]
    assert saved["violated"] == "MON-03"
    assert len(saved["steps"]) <= 6
    assert turnproof("replay", "turnproof-explore", *MUTANT).status == 1
    assert turnproof("replay", "turnproof-explore").status == 0
    assert "kept in" in turnproof("explore", *MUTANT, "--store=sqlite", "--steps=60").text


def test_hypothesis_shrinks_a_walk_and_keeps_it_in_the_cache(turnproof, tmp_path_factory, tmp_path):
    explore = ("explore", "--mutant=anyone-edits", "--shrinker=hypothesis", "--steps=500")
    cache = tmp_path_factory.mktemp("cache")
    env = {"TURNPROOF_CACHE_DIR": str(cache)}

    [found] = re.findall(
        r"A walk of (\d+) steps broke", turnproof(*explore, "--seed=1", env=env).text
    )
    first = saved_in(tmp_path)
    again = turnproof(*explore, env=env)

    assert len(first["steps"]) < int(found)
    assert f"A walk of {len(first['steps'])} steps, kept in {cache}" in again.text
    assert saved_in(tmp_path) == first | {"seed": None}
    assert [path.name for path in tmp_path.iterdir()] == ["turnproof-explore"]


def test_a_move_that_the_target_lacks_is_left_out(turnproof):
    lacking = adapter("tampered", "lacks", "change_todo")

    ran = turnproof("explore", "--seed=1", "--store=sqlite", "--steps=200", *lacking)

    assert ran.status == 0
    assert "No rule was broken in 200 steps" in ran.text
    assert "Left out: block(todo). The target has no such thing as change_todo(" in ran.text


def test_a_target_that_lacks_every_move_does_not_pass(turnproof):
    ran = turnproof(
        "explore", "--seed=1", "--store=sqlite", *adapter("tampered", "lacks", "add_todo")
    )

    ran.explains(3, "No rule was checked. The target has no such thing as add_todo")


def test_a_saved_counterexample_still_opens(turnproof):
    ran = turnproof("replay", SAVED, *MUTANT)

    assert ran.status == 1
    assert "MON-03" in ran.text
    assert "step 5  poll(turn=t1, todo=m1, result=r1)" in ran.text
    assert turnproof("replay", SAVED, "--target=reference-cli", "--store=file").status == 0


def test_the_time_budget_ends_the_search(turnproof):
    text = turnproof("explore", "--seed=2", "--seconds=2").text
    assert "PASSED" in text or "Raise --seconds" in text  # on a busy machine no walk gets far


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("agreeable", "only prepares"),
        ("exits", "status 7"),
        ("declares-nothing", "does not declare"),
    ],
)
def test_a_target_that_cannot_be_walked_does_not_pass(turnproof, fault, cause):
    turnproof("explore", "--seed=1", *adapter("faulty", fault)).explains(3, cause)


def test_a_search_too_short_to_check_a_rule_does_not_pass(turnproof, tmp_path):
    """With no seed, and with no walk kept. Every first step only prepares."""
    ran = turnproof("explore", "--steps=1", env={"TURNPROOF_CACHE_DIR": str(tmp_path / "cache")})

    ran.explains(3, "No rule was checked", "--steps")


@pytest.mark.parametrize(
    ("document", "status", "cause"),
    [
        ({"steps": BIND}, 3, "check no rule"),
        ({"steps": []}, 2, "length >= 1"),
        ({"steps": [{"do": "poll", "turn": "t1", "todo": "m9"}]}, 2, "step 1: after the steps"),
        ({"steps": [*BIND, {"do": "dance"}]}, 2, "step 3: Invalid enum value 'dance'"),
        ({"steps": [{"do": "guard", "trun": "t1"}]}, 2, "Did you mean 'turn'"),
        ({"format": 2}, 2, "too new"),
        ({"profile": "other", "steps": BIND}, 2, "unknown profile"),
        ('{"steps": [', 2, "no JSON object"),
    ],
    ids=range(8),
)
def test_steps_that_prove_nothing(replay, document, status, cause):
    replay(document).explains(status, cause)


def test_steps_that_need_a_capability(replay):
    steps = [*BIND, {"do": "block", "todo": "m1"}, {"do": "restore", "turn": "t1", "flaw": "blank"}]

    assert replay({"steps": steps}).status == 0
    ran = replay({"steps": steps}, *adapter("tampered", "no-capabilities"))
    ran.explains(3, "need strict-restore")


def test_a_turn_that_the_quota_turns_away_may_leave_an_observation(replay):
    polled = {"do": "poll", "turn": "t1", "todo": "m1", "result": "r1", "successor": "s1"}
    task = [{"do": verb, "turn": "t2", "todo": "s1"} for verb in ("guard", "writeback", "spend")]
    after = [{"do": "guard", "agent": "bob", "turn": "t3"}, {"do": "add_task", "todo": "a1"}]

    assert replay({"quota": 1, "steps": [*BIND, polled, *task, *after]}).status == 0


def test_a_goal_whose_only_todo_was_removed_is_still_judged(replay):
    removed = [{"do": "block", "todo": "m1"}, {"do": "remove", "todo": "m1"}]

    ran = replay({"steps": [*BIND, *removed, {"do": "guard", "turn": "t1"}]})

    assert ran.status == 0
    assert "MON-15" in ran.text


@pytest.mark.parametrize(("profile", "rules"), [("interactive", "TURN-01"), ("intent", "INT-01")])
def test_a_model_agrees_with_the_reference(turnproof, profile, rules):
    ran = turnproof("explore", f"--profile={profile}", "--seed=1", "--steps=150")

    assert ran.status == 0
    assert f"Checked: {rules} to" in ran.text


def test_the_interactive_model_finds_a_defect_that_replays(turnproof, tmp_path):
    mutant = "--mutant=other-text-replays"

    assert turnproof("explore", mutant, "--store=sqlite", "--seed=1", "--steps=2000").status == 1
    saved = saved_in(tmp_path)
    assert (saved["profile"], saved["violated"], len(saved["steps"])) == (
        "interactive",
        "TURN-10",
        3,
    )
    assert turnproof("replay", "turnproof-explore").status == 0


def test_a_profile_with_no_model(turnproof):
    turnproof("explore", "--profile=workbench").explains(2, "has no model", "monitor or inter")
