"""The one port, on every store."""

import json
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support import run_program
from turnproof_ref.app.runtime import STORES
from turnproof_ref.records import Goal, Removal, Todo, Turn
from turnproof_ref.stores import file, markdown
from turnproof_ref.stores.port import StoreError
from turnproof_ref.stores.registry import STATE_FILES, STATE_FOLDER, adopting, open_store

GOAL = Goal(objective="x", agents=("a",))
in_files = pytest.mark.parametrize("name", [name for name in STORES if name != "postgres"])


@pytest.fixture
def name(any_store, tmp_path):
    with adopting(tmp_path, any_store, None, make=True) as store:
        store.close()
    return any_store


def commit(folder, name, *writes):
    with closing(open_store(folder, name)) as store, store.transaction() as transaction:
        transaction.commit(writes)


def scan(folder, name, kind):
    with closing(open_store(folder, name)) as store, store.transaction() as transaction:
        return transaction.scan(kind)


def unfinished(folder, name):
    with closing(open_store(folder, name)) as store, store.transaction() as transaction:
        return transaction.unfinished()


def test_todos_keep_their_order_through_changes(tmp_path, name):
    todos = [Todo(id=f"todo-{number}", text="x", status="done") for number in range(1, 31)]
    for todo in todos:
        commit(tmp_path, name, todo)
    reopened, added = Todo(id="todo-2", text="new", status="blocked"), Todo(id="todo-31", text="y")
    commit(tmp_path, name, added, reopened, Removal(todos[2]))

    for _ in range(2):
        assert scan(tmp_path, name, Todo) == [todos[0], reopened, *todos[3:], added]
        assert unfinished(tmp_path, name) == [reopened, added]
        commit(tmp_path, name, added)


def test_an_old_turn_can_be_read_and_changed(tmp_path, name):
    turns = [Turn(agent="a", id=f"{letter}:{n}") for n in range(10) for letter in "tT"]
    for turn in turns:
        commit(tmp_path, name, turn)
    with closing(open_store(tmp_path, name)) as store, store.transaction() as transaction:
        assert transaction.get(Turn, turns[0].key) == turns[0]
        assert transaction.get(Turn, "a/other") is None
    turns[0] = Turn(agent="a", id="t:0", bound="x")
    commit(tmp_path, name, turns[0])

    assert set(scan(tmp_path, name, Turn)) == set(turns)


@in_files
def test_processes_that_write_at_once_lose_nothing(tmp_path, name):
    def ref(*words):
        done = run_program([sys.executable, "-m", "turnproof_ref", *words], cwd=tmp_path)
        assert done.returncode == 0, done.stderr

    ref("init", "x", "--store", name)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: ref("todo", "add", f"Task {number}"), range(8)))

    assert len({todo.id for todo in scan(tmp_path, name, Todo)}) == 8


@in_files
def test_a_newer_format_is_refused_and_left_alone(tmp_path, name):
    commit(tmp_path, name, GOAL)
    path = tmp_path / STATE_FOLDER / STATE_FILES[name]
    if name == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        path.write_text(json.dumps({"format": 99, "something": "new"}))
    before = path.read_bytes()

    with pytest.raises(StoreError, match="has format 99"):
        commit(tmp_path, name, GOAL)
    assert path.read_bytes() == before


@in_files
def test_damage_is_named(tmp_path, name):
    commit(tmp_path, name, GOAL)
    (tmp_path / STATE_FOLDER / STATE_FILES[name]).write_bytes(b"\xff garbage" * 100)

    with pytest.raises(StoreError, match="is damaged"):
        scan(tmp_path, name, Goal)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_a_commit_waits_for_a_reader(tmp_path, monkeypatch):
    commit(tmp_path, "file", GOAL)
    with (tmp_path / STATE_FOLDER / STATE_FILES["file"]).open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda _: reader.close())
        commit(tmp_path, "file", Todo(id="new", text="New"))

        assert reader.closed
    assert len(scan(tmp_path, "file", Todo)) == 1


class PowerCut(BaseException):
    pass


def power_cut(*_):
    raise PowerCut


@pytest.mark.parametrize(
    ("module", "function", "committed"),
    [(file, "write_whole", False), (markdown, "replace_synced", True)],
)
def test_the_list_and_the_head_commit_together(tmp_path, monkeypatch, module, function, committed):
    commit(tmp_path, "markdown", GOAL)
    with monkeypatch.context() as patch:
        patch.setattr(module, function, power_cut)
        with pytest.raises(PowerCut):
            commit(tmp_path, "markdown", Todo(id="new", text="New"), Turn(agent="a", id="t1"))
    with (tmp_path / "TODO.md").open("a") as todo_list:
        todo_list.write("\nTyped after the crash.\n")

    assert len(scan(tmp_path, "markdown", Todo)) == committed
    assert len(scan(tmp_path, "markdown", Turn)) == committed
    assert "Typed after the crash." in (tmp_path / "TODO.md").read_text()


def test_a_save_during_a_commit_is_kept(tmp_path):
    commit(tmp_path, "markdown", GOAL)
    with closing(open_store(tmp_path, "markdown")) as store, store.transaction() as transaction:
        (tmp_path / "TODO.md").write_text("- [ ] Saved meanwhile\n")
        transaction.commit([Todo(id="new", text="New")])

    assert [todo.text for todo in scan(tmp_path, "markdown", Todo)] == ["Saved meanwhile", "New"]


def test_a_missing_list_is_not_an_empty_one(tmp_path):
    commit(tmp_path, "markdown", GOAL)
    (tmp_path / "TODO.md").unlink()

    with pytest.raises(StoreError, match="is missing"):
        scan(tmp_path, "markdown", Todo)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and modes")
def test_a_linked_private_list_stays_linked_and_private(tmp_path):
    real = tmp_path / "notes.md"
    real.touch(0o600)
    (tmp_path / "todo.md").symlink_to(Path("notes.md"))

    commit(tmp_path, "markdown", GOAL, Todo(id="new", text="New"))

    assert "New" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600
