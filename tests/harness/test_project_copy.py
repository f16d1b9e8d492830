"""A target gets nothing of the user's, and leaves nothing behind."""

import json
import os
import sys
from pathlib import Path

import pytest

from pytest_project import CLASS, Pytest
from users_project import (
    AGENT,
    NODE_SPY,
    ONE,
    PYTHON_SPY,
    SERVER,
    needs_node,
    needs_pydantic,
)
from users_project import project as project
from users_project import run as run

pytestmark = needs_pydantic

LOADERS = """
from pathlib import Path
import dotenv, library
from pydantic_settings import BaseSettings, SettingsConfigDict

class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=(".env", ".env.local"), extra="allow")

here = Path(__file__).resolve().parent
dotenv.load_dotenv(override=True)
files = ["config/.env.production", here.parent / ".env", here.parent.parent / ".env"]
tell(
    env=dict(os.environ),
    settings=Settings().model_dump(),
    files=[dotenv.dotenv_values(file) for file in files],
    library=library.found,
)
for folder in (Path(), here):
    (folder / "chats.db").write_text("a chat")
"""
# It is installed, so it looks for .env above the real virtual environment.
LIBRARY = """
import dotenv, pathlib
found = [dotenv.dotenv_values(it / ".env") for it in pathlib.Path(__file__).resolve().parents]
"""
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "chat" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["by a path", "by a finder"])
def test_pythons_loaders_find_only_what_is_passed(project, run, install):
    packages, python = project.make_a_venv(*(["src"] if install == "by a path" else []))
    if install == "by a finder":
        finder = FINDER.format(file=str(project.folder / "src" / "chat.py"))
        project.write({packages / "finder.py": finder, packages / "f.pth": "import finder"})
    project.write(
        {
            "src/chat.py": PYTHON_SPY + LOADERS + SERVER,
            packages / "library.py": LIBRARY,
            ".env.local": 'LOCAL="private-3\nprivate-4"\nMODEL=http://private-5.invalid',
            "config/.env.production": "FLAGS=passed-too\nKEY=private-6",
        }
    )
    project.describe([python, "-m", "chat", "{{port}}"], 'pass-env = ["FLAGS", "MODEL", "SHELLS"]')

    ran = run(namespace=install == "by a path", env={"FLAGS": "private-7", "SHELLS": "private-8"})

    assert (ran.status, len(project.told)) == (0, 2), ran.text
    assert "private-" not in json.dumps(project.told)
    for found in project.told:
        assert (found["env"]["FLAGS"], found["settings"]["flags"]) == ("passed-on", "passed-on")
        assert found["files"][0] == {"FLAGS": "passed-too"}
    assert "It had a copy of the project, a scratch home" in ran.text


@needs_node
@pytest.mark.skipif(sys.platform == "win32", reason="makes a symbolic link")
def test_nodes_env_file_has_only_what_is_passed(project, run):
    up = "require('path').join(__dirname, '../../.env')"
    project.write(
        {
            "app.cjs": f"""{NODE_SPY}
                tell([process.env, require('library'), require('@ours/store'), require('hoisted')])
                require('net').createServer().listen(process.argv[2], '127.0.0.1')""",
            "node_modules/library/index.js": f"exports.a = '' + require('fs').readFileSync({up})",
            "packages/store/index.js": "require('fs').writeFileSync(__dirname + '/chats.db', '')",
            "node_modules/@ours/.keep": "",
            "../node_modules/hoisted/index.js": "",
            ".env.local": "LOCAL=private-3",
        }
    )
    (project.folder / "node_modules/@ours/store").symlink_to("../../packages/store")
    files = ["--env-file=.env", f"--env-file={project.folder / '.env.local'}"]
    project.describe(["node", *files, "app.cjs", "{{port}}"], 'pass-env = ["FLAGS"]')

    run("run", "--scenario=stop/send-while-live", "--store=none")  # it is only greeted

    [(env, library, *_)] = project.told
    assert "private-" not in json.dumps(project.told)
    assert (env["FLAGS"], library["a"]) == ("passed-on", "FLAGS=passed-on\n")


def test_the_copy_has_no_report_and_for_next_js_no_link_out_of_it(project, tmp_path):
    from turnproof.clients import project as copying

    files = ["node_modules/next/dist/index.js", "last-run/turnproof-manifest.json"]
    project.write(dict.fromkeys(files, "{}"))

    _, copy, _ = copying.Project.around(project.folder, [], [], []).enter(
        tmp_path / "start", [], {}
    )

    assert (copy / files[0]).resolve(strict=True).is_relative_to(copy)
    assert not (copy / "last-run").exists()


def test_an_acp_agent_in_the_project_runs_from_a_copy(project, run):
    spy = "import dotenv; tell(**dotenv.dotenv_values(), env=os.getenv('FLAGS'))\n"
    spy += "open(__file__ + '.db', 'w')\n"
    project.write({"agent.py": PYTHON_SPY + spy + AGENT})
    project.describe(["{python}", "agent.py"], 'pass-env = ["FLAGS"]', kind="acp")

    assert run().status == 0
    assert project.told == [{"FLAGS": "passed-on", "env": "passed-on"}] * 2


def test_a_file_in_a_subfolder_and_a_restart_that_finds_what_was_written(project, run):
    spy = "tell(chats=os.path.exists('../chats.db')); open('../chats.db', 'w')\n"
    project.write({"app.py": PYTHON_SPY + spy + SERVER})
    project.describe(["{python}", "../app.py", "{{port}}"], name="qa/app.toml")

    assert run("run", "--scenario=stop/killed-again[*-asking]").status == 0
    assert [each["chats"] for each in project.told][:3] == [False, False, True]


def test_doctor_names_what_is_held_back(project, run):
    project.write({"app.py": SERVER})
    project.describe(["{python}", "app.py", "{{port}}"], 'pass-env = ["FLAGS", "FLAG"]')

    ran = run("doctor")

    assert ran.status == 0, ran.text
    assert "Held back from .env: DB_PASSWORD, PORT\n" in ran.text
    assert f"Held back from {Path('../.env')}: ABOVE\n" in ran.text
    assert "pass-env names FLAG, which no .env file has" in ran.text


def test_a_project_past_the_limit_is_refused_until_its_data_is_linked(project, turnproof):
    project.write({"app.py": "open('data/big').close()\n" + SERVER, "data/big": ""})
    os.truncate(project.folder / "data" / "big", 501 << 20)
    project.describe(["{python}", "app.py", "{{port}}"])
    turnproof("run", ONE, cwd=project.folder).explains(2, "500 MiB", 'link = ["data"]')

    project.describe(["{python}", "app.py", "{{port}}"], 'link = ["data/"]')
    assert turnproof("run", ONE, cwd=project.folder).status == 0


@pytest.mark.parametrize("kind", ["ag-ui", "acp"])
def test_pytest_starts_a_target_only_for_a_case_that_runs(project, kind):
    project.write({"app.py": f"{PYTHON_SPY}tell()\n{SERVER if kind == 'ag-ui' else AGENT}"})
    project.describe(["{python}", "app.py", *(["{{port}}"] if kind == "ag-ui" else [])], kind=kind)
    project.write({"test_it.py": f"{CLASS}def test_something_else(): pass"})

    assert Pytest(project.folder, "-k", "something_else").status == 0
    assert "stop/gated-tool" in Pytest(project.folder, "--collect-only").text
    assert project.told == []
    ran = Pytest(project.folder, "-k", "gated-tool and allowed")
    assert (ran.status, set(ran.states.values()), len(project.told)) == (0, {"passed"}, 2), ran.text
