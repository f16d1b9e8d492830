"""A scratch folder goes, however its owner ends."""

import os
import subprocess
import sys

from support import run_program

HOLDS = """
import sys
from turnproof.base.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "kept").mkdir()
    (folder / "kept" / "read-only").touch(0o400)
    (folder / "kept").chmod(0o500)
    print(folder.name, flush=True)
    if sys.stdin.readline():
        import os; os._exit(9)
"""


def test_the_next_run_removes_only_what_a_killed_one_left(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    command, pipe = [sys.executable, "-c", HOLDS], subprocess.PIPE
    (tmp_path / "turnproof-evidence" / "cases").mkdir(parents=True)
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as living:
        in_use = tmp_path / living.stdout.readline().strip()
        left = tmp_path / run_program(command, env=env, typed="die\n").stdout.strip()
        assert (left / "kept").exists()

        assert run_program(command, env=env).returncode == 0
        assert (left.exists(), (in_use / "kept").exists()) == (False, True)
    assert [path.name for path in tmp_path.iterdir()] == ["turnproof-evidence"]
