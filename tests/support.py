import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

import warm

ROOT = Path(__file__).parent.parent
FIXTURES = Path(__file__).parent / "fixtures"
ADAPTERS = Path(__file__).parent / "adapters"
ONE_CASE = ("--scenario", "monitor/rebind[sqlite-monitor]")
HOSTILE = "</pre><script>alert(1)</script>]]>&amp; \x1b[2J\x07 ``` [x](http://e.invalid) | \u202e"


def adapter(script, *arguments):
    """The end of a command line that starts one of the test adapters."""
    return ("--", sys.executable, str(ADAPTERS / f"{script}.py"), *map(str, arguments))


def run_program(command, timeout=300, typed="", **options):
    return subprocess.run(
        command,
        capture_output=True,
        input=typed,
        encoding="utf-8",
        timeout=timeout,
        check=False,
        **options,
    )


def run_ours(module, *arguments, cwd, env=None, typed="", timeout=300):
    """`python -m MODULE`. It is a new Python wherever a fork would not behave as one."""
    words, env = list(map(str, arguments)), os.environ if env is None else env
    options = {"cwd": cwd, "env": env, "typed": typed, "timeout": timeout}
    if warm.can_run_with(env):
        return warm.run(module, words, **options)
    return run_program([sys.executable, "-P", "-m", module, *words], **options)


def ref(folder, *words, line=-1, **options):
    """The answer of `turnproof-ref`. Some commands give several lines."""
    done = run_ours("turnproof_ref", *words, "--json", cwd=folder, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.stdout, done.stderr
    return json.loads(done.stdout.splitlines()[line])


class Outcome:
    def __init__(self, done, out):
        self.status = done.returncode
        self.stdout = done.stdout
        self.text = done.stdout + done.stderr
        self.out = out
        assert "Traceback" not in self.text, self.text

    @property
    def evidence(self):
        return json.loads((self.out / "evidence.json").read_bytes())

    @property
    def outcomes(self):
        return {result["outcome"] for result in self.evidence["results"]}

    @property
    def violated(self):
        return {result["violated"] for result in self.evidence["results"]} - {None}

    def explains(self, status, cause, next_step=""):
        """Checks the exit status, and that the message has the cause and a next step."""
        assert self.status == status, self.text
        assert cause in self.text
        assert any("next:" in line and next_step in line for line in self.text.splitlines())


def patched_reference(folder, edits):
    """Copies the reference's package into the folder. Each edit is in the form of a mutant."""
    import turnproof_ref
    from turnproof.base.scratch import copy_folder
    from turnproof.runner.mutants.definition import Mutant
    from turnproof.runner.mutants.patch import make_patch

    copy_folder(Path(turnproof_ref.__file__).parent, copy := folder / "turnproof_ref")
    for edit in edits:
        make_patch(Mutant(defect="", breaks=(), name="", **edit), copy).write_into(copy)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def reported_processes(folder):
    """Test processes report in by making a file that is named after their id."""
    return [int(file.stem) for file in Path(folder).glob("*.pid")]


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def noted_in(preset):
    """The rules that its notes say it breaks: always, and only now and then."""
    racy = {rule for rule, note in preset.notes.items() if note.startswith("Racy")}
    return set(preset.notes) - racy, racy


def found_in(ran):
    """The rules that a run broke. Nine tenths of its cases must have come to a verdict."""
    outcomes = [r["outcome"] for r in ran.evidence["results"] if r["outcome"] != "not-applicable"]
    assert outcomes.count("inconclusive") < len(outcomes) / 10, ran.text
    return {rule for rule, it in ran.evidence["requirements"].items() if it == "violated"}
