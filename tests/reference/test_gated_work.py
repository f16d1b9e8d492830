"""Work under a Checkpoint: what it really does, and that an interrupt stops it."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from support import run_program, wait_until
from turnproof_ref.app.intent.overview import overview
from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.app.intent.worker import Worker
from turnproof_ref.app.runtime import Runtime, StoreError, system_clock
from turnproof_ref.kernel.intent.work import Order
from turnproof_ref.kernel.problems import Refused
from turnproof_ref.records import Goal
from turnproof_ref.stores.disk import try_lock

PYTHON = (sys.executable, "-c")


class Job:
    def __init__(self, runtime):
        self.runtime, self.steering = runtime, Steering(runtime)
        self.workspace = runtime.folder / "workspace"
        self.checkpoint = self.steering.propose(["Write it", "Add a logo"], None, (PYTHON,))
        self.steering.approve(self.checkpoint.id, None)

    def order(self, kind, **fields):
        return Order(kind, self.checkpoint.id, self.checkpoint.hash, **fields)

    def do(self, kind, files=None, message="", **fields):
        return Worker(self.runtime, self.order(kind, **fields)).do(files, message)

    def written(self):
        return sorted(path.name for path in self.workspace.iterdir())


@pytest.fixture
def job(tmp_path, request):
    folder = tmp_path / "goal"
    folder.mkdir()
    store = getattr(request, "param", "sqlite")
    with closing(Runtime.create(folder, store, Goal(objective="Test", agents=("a",)))) as runtime:
        yield Job(runtime)


def test_a_task_goes_out_fails_its_check_and_is_done_by_its_repair(job):
    [task] = job.do("plan", texts=("Write the parser",)).tasks
    job.do("packet", task=task.id)
    packet = json.loads((job.runtime.folder / "outbox" / "task-1.json").read_bytes())
    check = (
        *PYTHON,
        "print('checked', open('src/a.txt').read()); exit(open('src/a.txt').read() != 'right')",
    )

    job.do("artifact", {"src/a.txt": "wrong"}, task=task.id)
    failed = job.do("verification", command=check, task=task.id)
    [repair] = failed.tasks
    midway = [each["status"] for each in overview(job.runtime).tasks]
    job.do("artifact", {"src/a.txt": "right"}, task=repair.id)
    job.do("verification", command=check, task=repair.id)

    assert (packet["text"], packet["hash"]) == ("Write the parser", job.checkpoint.hash)
    assert (failed.receipt.outcome, failed.receipt.detail) == ("failed", "checked wrong")
    assert midway == ["repairing", "queued"]
    assert [each["status"] for each in overview(job.runtime).tasks] == ["done", "done"]
    assert job.do("discovery").receipt.detail == "src/a.txt"


@pytest.mark.skipif(shutil.which("git") is None, reason="needs Git")
def test_a_commit_has_its_artifacts_files_alone_and_its_own_repository(job, tmp_path):
    run_program(["git", "init", "-q"], cwd=tmp_path)
    job.do("artifact", {"other.txt": "not this"})
    artifact = job.do("artifact", {"a [1].txt": "one", "-b.txt": "two"}).receipt

    committed = job.do("git", message="--amend it", artifact=artifact.id).receipt

    shown = run_program(["git", "show", "--name-only", "--format=%H %s"], cwd=job.workspace).stdout
    assert shown.split("\n")[:4] == [f"{committed.detail} --amend it", "", "-b.txt", "a [1].txt"]
    assert run_program(["git", "log"], cwd=tmp_path).returncode != 0


def test_policy_allows_whole_words_at_the_start(job):
    for command in [(sys.executable,), (sys.executable, "-cpass"), ("echo", *PYTHON)]:
        with pytest.raises(Refused, match="not_allowed"):
            job.do("call", command=command)
    assert job.do("call", command=(*PYTHON, "print(6 * 7)")).receipt.detail == "42"


@pytest.mark.parametrize(
    "name",
    [
        *("../out", "a/../../out", "/out", "C:/out", "a\\..\\..\\out", "", "a//b", "./a"),
        *(".git/hooks/x", "a/.GIT/x", ".git./x", "GIT~1/x", "nul.txt", "a:stream", "a\0b"),
    ],
    ids=range(15),
)
def test_an_artifact_with_one_bad_path_writes_nothing(job, name):
    with pytest.raises(Refused, match="bad_path"):
        job.do("artifact", {"fine.txt": "text", name: "text"})
    assert (job.written(), overview(job.runtime).receipts) == ([], [])


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_no_link_leads_a_write_out_of_the_workspace(job, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    (job.workspace / "folder").symlink_to(tmp_path)
    (job.workspace / "soft").symlink_to(outside)
    os.link(outside, job.workspace / "hard")

    for name in ("folder/outside.txt", "soft"):
        with pytest.raises(Refused, match="bad_path"):
            job.do("artifact", {name: "theirs"})
    job.do("artifact", {"hard": "theirs"})

    assert outside.read_text() == "mine"


def test_a_workspace_may_not_hold_the_goals_own_records(tmp_path):
    with closing(Runtime.open_or_create(tmp_path, "Test")) as runtime:
        for workspace in (tmp_path, tmp_path.parent, tmp_path / ".turnproof-ref" / "x"):
            with pytest.raises(StoreError, match="own records"):
                Steering(runtime).propose(["Do it"], workspace, None)


@pytest.mark.parametrize("job", ["markdown", "file", "sqlite"], indirect=True)
def test_an_interrupt_stops_an_artifact_of_3000_files_and_all_that_was_written_is_tainted(job):
    folder, people = job.runtime.folder, []

    def correct():
        with closing(Runtime.open(folder)) as runtime:
            Steering(runtime).correct("I never asked for a logo", None)

    def is_waiting():
        with (folder / ".turnproof-ref" / "right-of-way").open("ab") as file:
            return not try_lock(file.fileno())

    def clock():
        """It is read within each step, so the person is sure to come while the store is held."""
        if not people and len(job.written()) >= 100:
            people.append(threading.Thread(target=correct))
            people[0].start()
            wait_until(is_waiting)
        return system_clock()

    with closing(Runtime.open(folder, clock)) as runtime:
        files = {f"{number:04}.txt": "text" for number in range(3000)}
        done = Worker(runtime, job.order("artifact")).do(files)
    people[0].join()

    [receipt] = overview(job.runtime).receipts
    assert (done.receipt.outcome, receipt["tainted"], len(job.written())) == ("stopped", True, 150)
    assert list(receipt["files"]) == job.written()


def test_a_killed_writer_leaves_every_file_on_record_and_nothing_running(job, tmp_path):
    (tmp_path / "files.json").write_text(json.dumps({f"{n}.txt": "" for n in range(4000)}))
    flags = ["--checkpoint", job.checkpoint.id, "--hash", job.checkpoint.hash]
    command = [sys.executable, "-m", "turnproof_ref", "work", "artifact", "../files.json", *flags]
    with subprocess.Popen(command, cwd=job.runtime.folder, stdout=subprocess.DEVNULL) as writer:
        try:
            wait_until(lambda: any(job.workspace.glob("*.txt")))
        finally:
            writer.kill()

    [receipt] = wait_until(
        lambda: [r for r in overview(job.runtime).receipts if r["outcome"] != "running"]
    )
    assert {path.name for path in job.workspace.glob("*.txt")} <= set(receipt["files"])


RACER = """
import sys
from pathlib import Path
from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.problems import Refused

steering = Steering(Runtime.open(Path()))
for line in sys.stdin:
    try:
        getattr(steering, sys.argv[1])(line.strip(), None)
        print("applied", flush=True)
    except Refused:
        print("refused", flush=True)
"""


@pytest.mark.parametrize("job", ["markdown", "file", "sqlite"], indirect=True)
def test_200_races_of_approve_against_interrupt_lose_no_correction(job):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    approver, corrector = (
        subprocess.Popen([*PYTHON, RACER, role], cwd=job.runtime.folder, **options)
        for role in ("approve", "correct")
    )
    with approver, corrector:
        current = job.steering.dislike(job.checkpoint.id)
        for number in range(200):
            orders = [(approver, current.id), (corrector, f"Hmm {number}")]
            for process, line in orders[:: 1 if number % 2 else -1]:
                process.stdin.write(f"{line}\n")
            assert approver.stdout.readline() in ("applied\n", "refused\n")
            assert corrector.stdout.readline() == "applied\n"
            current = job.steering.current()
            assert (current.correction.text, current.status) == (f"Hmm {number}", "proposed")

    statuses = [each["status"] for each in overview(job.runtime).checkpoints]
    assert statuses == ["rejected"] * 201 + ["proposed"]


@pytest.mark.parametrize("job", ["file", "sqlite"], indirect=True)
def test_work_that_the_system_refuses_has_failed_and_the_store_is_not_blamed(job, monkeypatch):
    written = job.do("artifact", {"a": "a file", "a/b": "below a file"}).receipt
    artifact = job.do("artifact", {"c.txt": "text"}).receipt
    monkeypatch.setenv("PATH", str(job.workspace))
    committed = job.do("git", message="Add it", artifact=artifact.id).receipt

    assert (written.outcome, written.files) == ("failed", ("a",))
    assert (committed.outcome, committed.detail[:29]) == ("failed", "git: there is no such program")
