"""A file that is gone is named. It never reads as a thing that did not happen."""

import shutil
from contextlib import closing

import pytest

from support import FIXTURES
from turnproof.base.scratch import copy_folder
from turnproof_ref.stores.registry import STATE_FILES, STATE_FOLDER
from turnproof_ref.surfaces.arguments import parse
from turnproof_ref.surfaces.commands import Commands

pytestmark = pytest.mark.parametrize("store", ["markdown", "file"])
RETRY = ("guard", "--turn=t0")


def run(folder, *words):
    with closing(Commands(list)) as commands:
        return commands.run(parse([*words, f"--dir={folder}"]))


def cause_of(folder, *words):
    answer = run(folder, *words)
    assert (answer["ok"], answer.get("problem")) == (False, "store"), answer
    assert "Put back" in answer["next"]
    return answer["cause"]


@pytest.fixture(params=["new", "format-1", "format-2"])
def state(request, tmp_path, store):
    """Of a Goal whose first Turn has a file of its own, also one from an earlier release."""
    if request.param == "new":
        run(tmp_path, "init", "Watch", f"--store={store}")
        run(tmp_path, "todo", "add", "Work")
    else:
        copy_folder(FIXTURES / "goals" / request.param / store, tmp_path)
    for number in range(11):
        assert run(tmp_path, "guard", f"--turn=t{number}")["ok"]
    assert run(tmp_path, "guard", "--turn=new")["ok"]
    return tmp_path / STATE_FOLDER


def first_turn(state):
    [file] = [file for file in (state / "turns").iterdir() if b'"id":"t0"' in file.read_bytes()]
    return file


def test_a_missing_turn_is_not_taken_for_a_new_one(state, tmp_path):
    content = (file := first_turn(state)).read_bytes()
    file.unlink()

    assert f"{file} is missing" in cause_of(tmp_path, *RETRY)
    assert f"{file} is missing" in cause_of(tmp_path, "show")
    file.write_bytes(content)
    assert run(tmp_path, "show")["ok"]


def test_a_head_that_was_copied_without_its_folders(state, tmp_path):
    for folder in [path for path in state.iterdir() if path.is_dir()]:
        shutil.rmtree(folder)
    assert "is missing" in cause_of(tmp_path, *RETRY)


def test_no_goal_is_made_over_the_history_of_another(state, tmp_path, store):
    (state / STATE_FILES[store]).unlink()
    for words in [("show",), ("init", "New"), ("intent", "start", "New")]:
        assert STATE_FILES[store] in cause_of(tmp_path, *words)


def test_a_file_that_holds_another_turn(state, tmp_path):
    file = first_turn(state)
    shutil.copyfile(next(other for other in file.parent.iterdir() if other != file), file)
    assert f"{file} is damaged" in cause_of(tmp_path, *RETRY)
