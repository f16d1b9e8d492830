"""What surrounds a real agent's run: its install, its isolation, `doctor` and the reports."""

import json
import os
import re
import shlex
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from support import ADAPTERS, HOSTILE
from turnproof.base.errors import BadInput
from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.clients.preset import NO_MODEL
from turnproof.hosts.sealing import can_seal
from turnproof.runner.target import target_for
from turnproof.targets.acp.install import Installed
from turnproof.wire.messages import ShellTool
from turnproof.witness.hints import _table

CAREFUL = (ADAPTERS / "careful_agent.py").read_text("utf-8")
ONE = "--scenario=stop/gated-tool*allowed*"
REST = 'shell-tool = { name = "sh" }\nenv = { MODEL = "{{model_url}}" }\n'
SPY = """
import json, os, psutil
from pathlib import Path
with Path({log!r}).open("a") as log:
    cards = [name for name, card in psutil.net_if_stats().items() if card.isup]
    print(json.dumps([cards, dict(os.environ)]), file=log)
"""


def preset(folder, name, habits="", rest=REST, program=ADAPTERS / "careful_agent.py"):
    command = json.dumps(["{python}", str(program), *habits.split()])
    (folder / f"{name}.toml").write_text(f"command = {command}\n{rest}", encoding="utf-8")
    return f"--target=acp:{name}.toml"


def test_each_shipped_preset_names_a_release_to_install():
    presets = {path.stem: load_preset(path) for path in SHIPPED.glob("*.toml")}

    assert len(presets) == 9
    assert all(each.package.npm and each.network == "loopback" for each in presets.values())


@pytest.mark.parametrize(
    ("target", "command", "cause"),
    [
        ("acp:kimi==../../x", (), "no version to install"),
        ("acp:kimi==--global", (), "no version to install"),
        ("acp:kimi==", (), "no version to install"),
        ("acp:kimi==2.1.0", ("kimi",), "takes no command"),
        ("acp:own.toml==1.0", (), "names no package"),
        ("acp:kimmi==2.1.0", (), "no preset"),
    ],
)
def test_a_bad_release_is_refused_before_any_install(tmp_path, target, command, cause):
    preset(tmp_path, "own")
    with pytest.raises(BadInput, match=cause):
        target_for(target, command, tmp_path)


def test_a_release_is_installed_once_and_the_evidence_is_bound_to_it(turnproof, tmp_path):
    with zipfile.ZipFile(tmp_path / "careful-1.2-py3-none-any.whl", "w") as wheel:
        wheel.writestr("careful.py", CAREFUL)
        about = {"METADATA": "Metadata-Version: 2.1\nName: careful\nVersion: 1.2\n", "RECORD": ""}
        about["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        for name, text in about.items():
            wheel.writestr(f"careful-1.2.dist-info/{name}", text)
    package = 'package = { pypi = "careful", version = "1.2" }\n'
    (tmp_path / "own.toml").write_text(
        f'command = ["{{python}}", "-m", "careful"]\n{package}{REST}'
    )
    cache = tmp_path / "cache"
    env = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "TURNPROOF_CACHE_DIR": str(cache)}

    def run():
        ran = turnproof("run", "--target=acp:own.toml==1.2", ONE, env=env)
        assert ran.status == 0, ran.text
        return "Installing careful==1.2" in ran.text, ran.evidence["artifact"]

    (installs, first), (installs_again, second) = run(), run()
    next(cache.rglob("careful.py")).write_text(CAREFUL + "# changed\n", encoding="utf-8")

    assert (installs, installs_again) == (True, False)
    assert (first["name"], first["binding"], first) == ("careful==1.2", "installed", second)
    assert run()[1]["sha256"] != first["sha256"]


def test_the_starts_of_a_release_share_nodes_compiled_code_and_never_the_users(tmp_path):
    def cache_of(ours):
        env = load_preset(SHIPPED / "qwen.toml").set_up(tmp_path, NO_MODEL, ours)[1]
        return env.get("NODE_COMPILE_CACHE")

    release = Installed("qwen@1.2.3", "1.2.3", tmp_path / "release", ())

    assert cache_of(release.environment()) == str(tmp_path / "release" / "compiled")
    assert cache_of({"NODE_COMPILE_CACHE": "the user's own"}) is None


@pytest.mark.skipif(sys.platform != "linux" or not can_seal(), reason="needs network namespaces")
@pytest.mark.parametrize("words", [("run", ONE), ("doctor",), ("explore", "--steps=1", "--seed=1")])
def test_every_start_has_loopback_alone_and_no_key(turnproof, tmp_path, words):
    (spy := tmp_path / "spy.py").write_text(SPY.format(log=str(tmp_path / "starts")) + CAREFUL)
    target = preset(tmp_path, "own", program=spy)

    ran = turnproof(*words, target, "--timeout-scale=.1", env={"OPENAI_API_KEY": "sk-private"})

    starts = [json.loads(line) for line in (tmp_path / "starts").read_text().splitlines()]
    assert len(starts) >= 2, ran.text
    for cards, env in starts:
        assert cards == ["lo"]
        assert ("sk-private" in env.values(), env["HOME"] == os.environ["HOME"]) == (False, False)
    if words[0] == "run":
        assert "loopback-alone" in ran.evidence["target"]["isolation"]


def test_a_preset_can_ask_for_the_hosts_network_and_the_evidence_says_so(turnproof, tmp_path):
    ran = turnproof("run", preset(tmp_path, "own", rest=f'network = "host"\n{REST}'), ONE)

    assert ran.evidence["target"]["isolation"] == ["scratch-home", "clean-environment"]
    assert "this machine&#39;s network" in (ran.out / "index.html").read_text("utf-8")


def test_doctor_proposes_the_tool_that_a_draft_lacks(turnproof, tmp_path):
    command = [sys.executable, "-m", "turnproof_ref", "agent", "--model=m", "--url={{model_url}}"]
    command.append("--conversations={{home}}")
    (draft := tmp_path / "draft.toml").write_text(f"command = {json.dumps(command)}\n")

    turnproof("run", "--target=acp:draft.toml").explains(2, "shell-tool", "turnproof doctor")
    first = turnproof("doctor", "--target=acp:draft.toml")
    table = re.search(r"\[shell-tool\](\n {8}.*)+", first.text)[0]
    draft.write_text(draft.read_text() + table)

    assert first.status == 3
    assert "It called POST /v1/chat/completions" in first.text
    assert "It offered the tools shell, delegate" in first.text
    assert turnproof("doctor", "--target=acp:draft.toml").status == 0


def test_a_tool_that_takes_a_list_is_proposed_and_called_so():
    fields = {"command": {"type": "array"}, "why": {"type": "string"}, "wait": {"type": "boolean"}}

    table = _table("local_shell", {"properties": fields, "required": list(fields)})

    assert table.splitlines()[-2:] == [
        'after = ["sh", "-c"]',
        'extra = { "why" = "A test", "wait" = false }',
    ]
    assert ShellTool(after=("sh", "-c")).arguments("ls") == {"command": ["sh", "-c", "ls"]}
    assert ShellTool(after=()).arguments("ls") == {"command": ["ls"]}


@pytest.fixture
def runs(turnproof, tmp_path):
    """A sound agent, and twice one that loses a result and has a hostile note."""
    cases = ["history/batch*all-allowed]", "history/signed*two-rounds]", "stop/gated*denied]"]
    (other := tmp_path / "lossy.py").write_text(
        CAREFUL.replace('"authMethods"', '"agentInfo": {"name": "<lossy>"}, "authMethods"')
    )
    noted = f"{REST}notes = {{ hist-01 = {json.dumps(HOSTILE)} }}\n"
    lossy = preset(tmp_path, "lossy", "results=lost", noted, other)
    for out, target in [("a", preset(tmp_path, "sound")), ("b", lossy), ("c", lossy)]:
        turnproof("run", target, f"--out={out}", *(f"--scenario={each}" for each in cases))
    return ["a", "b", "c"]


def test_the_scoreboard_draws_only_what_was_enforced_as_a_pass(turnproof, tmp_path, runs):
    ran = turnproof("compare", *runs, "--out=board")

    board = tmp_path / "board"
    page = (board / "index.html").read_text("utf-8")
    cells = re.findall(r'href="([^"#]+)#([^"]+)" aria-label="(\S+) [^"]*: ([a-z-]+) ?\w*"', page)
    states = {rule: [each[3] for each in cells if each[2] == rule] for _, _, rule, _ in cells}
    assert (ran.status, states["HIST-01"]) == (0, ["enforced", "violated"]), ran.text
    assert (states["HIST-05"], states["STOP-06"]) == (["not-applicable"] * 2, ["enforced"] * 2)
    assert page.count('class="cell enforced ') == 5
    assert "unknown, in part" in page
    assert all((board / file).is_file() for file, *_ in cells)
    assert ("2 of 2 runs" in page, "<script>alert" in page, "<lossy>" in page) == (True, 0, 0)
    assert "<lossy>" in "".join(ElementTree.parse(board / "comparison.svg").getroot().itertext())
    assert "<script>" not in MarkdownIt().render((board / "scoreboard.md").read_text("utf-8"))


def test_a_finding_has_all_that_a_maintainer_needs_and_its_command_runs(turnproof, tmp_path, runs):
    told = turnproof("finding", "hist-01", "b", "c").stdout

    for words in [
        "HIST-01 The provider accepts",
        "[session/prompt]",
        "a model provider rejects it, <https://",
        "2 of 2 runs",
    ]:
        assert words in told
    assert "^ The provider refuses it: the call" in told
    assert "<script>" not in MarkdownIt().render(told)
    again = told.split("```text\n")[-1].splitlines()[0]
    if sys.platform != "win32":
        ran = turnproof(*shlex.split(again)[1:])
        ran.out = tmp_path / "turnproof-again"
        assert ran.violated == {"HIST-01"}
    turnproof("finding", "STOP-06", "b").explains(2, "no failed case", "HIST-01")
    turnproof("finding", "HIST-01", "a", "b").explains(2, "different targets")
