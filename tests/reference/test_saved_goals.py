"""Goals as earlier releases saved them. Every later release opens them whole."""

import json

import pytest

from support import FIXTURES, ref
from turnproof.base.scratch import copy_folder

SAVED = sorted((FIXTURES / "goals").glob("format-*/*.json"))


def holds(found, saved):
    """Later releases may add fields."""
    if isinstance(saved, dict):
        return all(key in found and holds(found[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(found) == len(saved) and all(map(holds, found, saved))
    return found == saved


@pytest.mark.parametrize("shown", SAVED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_goal_opens_whole_and_goes_on(request, tmp_path, shown):
    folder = copy_folder(shown.with_suffix(""), tmp_path / "goal")
    if shown.stem == "postgres":
        import psycopg

        with psycopg.connect(request.getfixturevalue("postgres").dsn, autocommit=True) as database:
            database.execute("DROP SCHEMA IF EXISTS saved CASCADE")
            database.execute((folder / "saved.sql").read_bytes())
    saved = json.loads(shown.read_bytes())

    for command, answer in saved.items():
        assert holds(ref(folder, *command.split(), line=0), answer), command
    retry = ("poll", "todo-1", "--turn=t0", "--result=r0", "--successor=Note change 0, café")
    assert ref(folder, *retry)["replayed"]
    assert ref(folder, "todo", "add", "New")["todo"]["id"] == "todo-12"
    assert [todo["id"] for todo in ref(folder, "guard", "--turn=w")["summary"]["todos"]] == [
        *("todo-1", "todo-11", "todo-12")
    ]
    after = ref(folder, "show")
    for part in ("effects", "turns", "runs", "leases"):
        assert holds(after[part], saved["show"][part]), part
    assert holds(after["todos"][:-1], saved["show"]["todos"])


def test_every_store_has_one():
    assert {path.stem for path in SAVED} == {"markdown", "file", "sqlite", "postgres"}
