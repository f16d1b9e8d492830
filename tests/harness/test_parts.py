"""A stranger's verbs, kind of target and model format, and what the core loads."""

import ast
import json
import os
import sys
import tomllib
from collections import Counter

import pytest

from support import ROOT, run_program

PLUGIN = ROOT / "examples" / "plugin"


def installed(folder, entry_points, *paths):
    """The environment in which a package with these entry points is installed."""
    (record := folder / "acme-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    sections = [
        f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
        for group, entries in entry_points.items()
    ]
    (record / "entry_points.txt").write_text("\n".join(sections))
    return {"PYTHONPATH": os.pathsep.join(map(str, [folder, *paths]))}


@pytest.fixture
def with_plugin(tmp_path_factory):
    project = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]
    return installed(tmp_path_factory.mktemp("site"), project["entry-points"], PLUGIN)


def test_the_example_runs_and_its_mutant_dies(turnproof, with_plugin):
    ran = turnproof("run", "--target=notebook", env=with_plugin)
    assert (ran.status, ran.evidence["requirements"]) == (0, {"MEM-01": "enforced"}), ran.text
    mutants = turnproof("mutants", "--target=notebook", env=with_plugin)
    assert (mutants.status, "forgets-only-in-memory  MEM-01" in mutants.text) == (0, True)


def test_its_verbs_reach_doctor_the_schema_and_the_starter(turnproof, tmp_path, with_plugin):
    assert "ok    recall" in turnproof("doctor", "--target=notebook", env=with_plugin).text
    assert "recall.result" in json.loads(turnproof("schema", env=with_plugin).stdout)["$defs"]
    assert "notebook" in turnproof("run", "--help", env=with_plugin).text
    turnproof("init", "--profile=memory", env=with_plugin)
    turnproof("doctor", env=with_plugin).explains(
        3, "`remember` with an error: NotImplementedError"
    )


FORMAT = """
from turnproof.parts import ModelFormat, ModelMessage, ModelRequest, Part

class Plain(ModelFormat):
    route = "/v1/ask"

    def read(self, path, body):
        message = ModelMessage("user", [Part("text", body["say"])])
        return ModelRequest([message], has_tools=True, streams=False)

    def whole(self, finish):
        return {"said": "".join(part.text for part in self.parts)}
"""
CLIENT = """
import sys, urllib.request
from turnproof.witness.stand_ins import StandIns

model = StandIns().model
model.answers_at_once.add("msg0001")
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
print(direct.open(model.url + "/ask", b'{"say": "Handle msg0001"}').read().decode())
print([name for name in sys.modules if name.startswith("turnproof.verbs")])
"""


def test_a_strangers_model_format(tmp_path):
    (tmp_path / "plain.py").write_text(FORMAT)
    env = installed(tmp_path, {"turnproof.model_formats": {"plain": "plain:Plain"}})
    ran = run_program([sys.executable, "-c", CLIENT], env=os.environ | env)
    assert ran.stdout.splitlines() == ['{"said": "Done."}', "[]"], ran.stderr


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("mine", "nowhere:Mine", "No module named 'nowhere'"),
        ("mine", "json:JSONDecoder", "it is no Target"),
        ("reference", "turnproof.targets.reference:ReferenceCli", "has the same name"),
    ],
)
def test_a_broken_part_is_named_only_when_it_is_used(turnproof, tmp_path, name, value, cause):
    env = installed(tmp_path, {"turnproof.targets": {name: value}})
    turnproof("run", f"--target={name}", env=env).explains(2, cause, "uninstall the package")
    assert turnproof("explain", "MON-01", env=env).status == 0


def test_no_two_classes_of_the_harness_share_a_name():
    # Users import these two by themselves, and a hosted format keeps the name of what it hosts.
    apart = ("own/api.py", "fixture/agent.py", "azure.py", "vertex.py", "bedrock.py")
    paths = (ROOT / "conformance").rglob("*.py")
    sources = [path.read_bytes() for path in paths if not path.as_posix().endswith(apart)]
    classes = [node for source in sources for node in ast.parse(source).body]
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    # Both Screens were released: the driver, and the part of `hello`.
    assert [name for name, times in names.items() if times > 1] == ["Screen"]
