"""The profiles for an agent's loop: where they run, and what a preset needs for them."""

import json
import sys

import pytest

from support import patched_reference
from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import load_catalogue
from turnproof.clients.acp.preset import load_preset
from turnproof.runner.greeting import greet
from turnproof.runner.plan import plan
from turnproof.runner.target import target_for
from turnproof.targets.reference_agent import PRESET
from turnproof.timeline.request import ModelMessage, ModelRequest, Part
from turnproof.witness.markers import sends_in
from turnproof_reports.evidence import Selection
from turnproof_scenarios.crossing.wording import gist

AS_RELEASED = """
command = [{python}, "-m", "turnproof_ref", "agent", "--model=any", "--url={{{{model_url}}}}",
           "--conversations={{{{home}}}}"]
[shell-tool]
name = "shell"
"""


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return greet(target_for(None, (), tmp_path_factory.mktemp("here")).prepare(print))


def test_a_bare_run_has_a_case_for_every_rule(reference):
    catalogue = load_catalogue()

    cases = [case for case in plan(catalogue, reference, Selection()) if case.lacks is None]

    assert {rule for case in cases for rule in case.rules} == set(catalogue.requirements)
    on_the_agent = {rule for case in cases if case.store == "session" for rule in case.rules}
    profiles = {catalogue.requirements[rule].profile for rule in on_the_agent}
    assert profiles == {"stop", "history", "provider", "consent", "loop", "display"}


def test_a_store_that_is_asked_for_leaves_the_agent_out(reference):
    catalogue = load_catalogue()

    assert {c.store for c in plan(catalogue, reference, Selection(stores=("file",)))} == {"file"}
    with pytest.raises(BadInput, match="history runs on the store session"):
        plan(catalogue, reference, Selection(profiles=("history",), stores=("file",)))


def test_a_preset_of_the_released_form_gets_the_new_rules(turnproof, tmp_path):
    preset = AS_RELEASED.format(python=json.dumps(sys.executable))
    (tmp_path / "agent.toml").write_text(preset, encoding="utf-8")
    cases = [
        "history/*interrupt-asking]",
        "provider/*bad-key]",
        "consent/*next-round]",
        "*/overflow",
    ]

    ran = turnproof("run", "--target=acp:agent.toml", *(f"--scenario={each}" for each in cases))

    enforced = {rule for rule, it in ran.evidence["requirements"].items() if it == "enforced"}
    assert (ran.status, enforced) == (0, {"HIST-01", "HIST-02", "PROV-01", "ASK-03"}), ran.text
    assert "does not declare compaction" in ran.text
    links = {rule: basis["link"] for rule, basis in ran.evidence["rule_bases"].items()}
    assert ("openai.com" in links["HIST-01"], links["HIST-05"]) == (True, None)


@pytest.mark.parametrize(
    ("drops_it_after", "violated"), [("StaleThoughts", set()), ("()", {"HIST-07"})]
)
def test_thinking_that_outlives_a_summary_is_a_fault_unless_the_refusal_is_caught(
    turnproof, tmp_path, drops_it_after, violated
):
    edit = {"function": "history_of", "find": "Summary | StaleThoughts", "replace": drops_it_after}
    patched_reference(tmp_path, [edit])
    preset = PRESET.read_text("utf-8").replace(', "--thinking=1024"', "")
    preset = preset.replace("--model=witness", "--model=claude-opus-5-5")
    preset = preset.replace('"{{python_path}}"', json.dumps(str(tmp_path)))
    (tmp_path / "agent.toml").write_text(preset, encoding="utf-8")

    ran = turnproof("run", "--target=acp:agent.toml", "--scenario=history/overflow*long-turn]")

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text
    assert "what came before its thinking has changed" in json.dumps(ran.evidence["results"])


def test_a_broken_rule_links_to_the_provider_whose_format_the_target_used(turnproof, tmp_path):
    edit = {"function": "_piece", "find": "str(value) for", "replace": "str(value).strip() for"}
    patched_reference(tmp_path, [edit | {"file": "kernel/agent/anthropic.py"}])
    preset = PRESET.read_text("utf-8").replace('"{{python_path}}"', json.dumps(str(tmp_path)))
    (tmp_path / "agent.toml").write_text(preset, encoding="utf-8")

    ran = turnproof("run", "--target=acp:agent.toml", "--scenario=history/signed-*two-rounds]")

    assert ran.violated == {"HIST-05"}
    assert ("platform.claude.com" in ran.stdout, "google" in ran.stdout) == (True, False)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('shell-tool = { name = "sh" }\ncapabilities = ["compation"]', "no capability 'compation'"),
        ('shell-tool = { name = "sh" }\ncapabilities = ["Stream-Timeout"]', "does not set the"),
        (
            'shell-tool = { name = "sh" }\ncapabilities = ["subagents"]',
            "subagents, and lacks",
        ),
        ('shell-tool = { name = "sh" }\ncapabilities = ["usage"]', "usage, and lacks the key"),
        ('shell-tool = { name = "sh" }\nmodes = { asks = "a" }', "at least two ids"),
        ('shell-tool = { name = "sh" }\nmodes = { asks = "a", allows = "a" }', "all different"),
        ('shell-tool = { name = "sh" }\nprobe-tool = { name = "get" }', "either a shell-tool or"),
        ("", "either a shell-tool or"),
    ],
)
def test_a_preset_that_cannot_back_a_capability_is_refused(tmp_path, lines, cause):
    (file := tmp_path / "agent.toml").write_text(f'command = ["x"]\n{lines}', encoding="utf-8")

    with pytest.raises(BadInput, match=cause):
        load_preset(file)


def test_the_explorer_walks_the_agent_and_shrinks_to_the_plainest_turn(turnproof, tmp_path):
    walk = "explore", "--seed=1", "--patience=0"
    sound = turnproof(*walk, "--profile=history", "--steps=4")
    found = turnproof(*walk, "--mutant=repeated-piece-is-skipped", "--steps=200")

    assert (sound.status, "reference-agent" in sound.text) == (0, True), sound.text
    file = tmp_path / "turnproof-explore" / "counterexample.json"
    saved = json.loads(file.read_bytes())
    assert (found.status, saved["violated"]) == (1, "SHOW-01"), found.text
    assert saved["steps"] == [{"verb": "turn"}]
    assert turnproof("replay", file, "--mutant=repeated-piece-is-skipped").status == 1
    assert turnproof("replay", file).status == 0


def test_a_parent_that_quotes_its_subagent_is_still_the_parent():
    said = ModelMessage("user", [Part("text", "Handle msg0001")])
    call = ModelMessage("assistant", [Part("call", '{"prompt": "Handle msg0002"}', "c1")])
    result = ModelMessage("tool", [Part("result", "Handle msg0002\nis done", "c1")])
    own = ModelMessage("user", [Part("text", "Handle msg0002")])

    def markers(*messages):
        return [each.marker for each in sends_in(ModelRequest(messages, True, True), {"msg0002"})]

    assert (markers(said, call, result), markers(own)) == (["msg0001"], ["msg0002"])


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("Stopped, pid 4312, after 0.52s", "Stopped, pid 977,  after 12s", True),
        ("error req_a81f", "error req_07cc", True),
        ("exit status 0", "exit status 130", False),
        ("HTTP 400.", "HTTP 401.", False),
    ],
)
def test_words_are_compared_without_what_changes_by_itself(one, other, are_alike):
    assert (gist(one) == gist(other)) == are_alike


SLOW_TO_CANCEL = """
from turnproof.journey import Provider, Requirement, Run, rule, scenario

REQUIREMENTS = [Requirement("OWN-01", "stop", "No request follows a stop.")]

@scenario("stop/slow-to-cancel", one_store=True)
def slow_to_cancel(run: Run, provider: Provider):
    run.start()
    (turn := provider.begin()).call(tool := run.witness.tool())
    run.question(tool)
    with run.witness.holding_the_agent("cancel"):
        run.interrupt(turn)
        run.witness.wait_for_the_agent_at("cancel")
        run.give_it_a_moment("go on", lambda: provider.requests_after(turn))
    with rule("OWN-01"):
        assert provider.requests_after(turn) == []
"""


def test_the_witness_agent_does_not_take_a_withdrawn_request_for_a_denial(turnproof, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "own.py").write_text(SLOW_TO_CANCEL, encoding="utf-8")

    ran = turnproof("run", "--add-catalogue=rules", "--scenario=stop/slow-to-cancel")

    assert (ran.status, ran.outcomes) == (0, {"passed", "not-applicable"}), ran.text


def test_nothing_is_proved_by_a_call_of_a_tool_that_could_never_run(turnproof, tmp_path):
    preset = AS_RELEASED.format(python=json.dumps(sys.executable)).replace('"shell"', '"shel"')
    (tmp_path / "agent.toml").write_text(preset, encoding="utf-8")
    cases = ["provider/cut-off-call*-drop]", "provider/bad-call*not-json]"]

    ran = turnproof("run", "--target=acp:agent.toml", *(f"--scenario={each}" for each in cases))

    assert (ran.status, ran.outcomes) == (3, {"inconclusive"}), ran.text


@pytest.mark.parametrize(
    ("lines", "starts_for_the_cases"),
    [
        ("", 2),
        ('capabilities = ["conversations"]', 1),
        ('capabilities = ["conversations"]\nfresh = true', 2),
    ],
)
def test_only_an_agent_with_conversations_is_started_once(
    turnproof, tmp_path, lines, starts_for_the_cases
):
    homes = tmp_path.with_suffix(".homes")  # outside of the project, which is copied
    noting = (
        f"import os, runpy; print(os.getcwd(), file=open({str(homes)!r}, 'a'), flush=True);"
        "runpy.run_module('turnproof_ref', run_name='__main__')"
    )
    preset = AS_RELEASED.format(python=json.dumps(sys.executable))
    preset = preset.replace('"-m", "turnproof_ref"', f'"-c", {json.dumps(noting)}')
    (tmp_path / "agent.toml").write_text(lines + preset, encoding="utf-8")

    ran = turnproof("run", "-n0", "--target=acp:agent.toml", "--scenario=stop/gated-tool")

    greetings = 1
    assert (ran.status, len(ran.evidence["results"])) == (0, 2), ran.text
    assert len(homes.read_text().splitlines()) == greetings + starts_for_the_cases
