"""No output has the user's secrets."""

from urllib.parse import quote

import pytest

from pytest_project import CLASS, Pytest
from users_project import PYTHON_SPY, SERVER, needs_pydantic
from users_project import project as project
from users_project import run as run

pytestmark = needs_pydantic

SECRETS = ['cañary"1\\/+x', "canary2", "canary-3-" + "x" * 900, "canary@4"]
BLURTS = """
from urllib.parse import quote
said = [os.environ[name] for name in ("FLAGS", "MY_API_KEY", "LONG")]
said += [json.dumps(said[0]), quote(said[0]), "canary@4", "Bearer canary5", "key=canary5"]
print(*said, *said[::-1], file=sys.stderr, flush=True)
"""


@pytest.fixture
def blurting(project):
    """A server that logs its secrets. The trivial values are words of every report."""

    def make(ending):
        trivial = "A=1\nB=true\nC=none\nD=failed\nE=stop\nF=8000\nSOME_KEY=passed\nG=allowed\n"
        flags = SECRETS[0].replace("\\", "\\\\")
        url = f"URL=mysql://me:{quote(SECRETS[3])}@db/app"
        project.write({".env": f"{trivial}FLAGS='{flags}'\nLONG={SECRETS[2]}\n{url}"})
        project.write({"app.py": PYTHON_SPY + BLURTS + ending})
        more = 'pass-env = ["FLAGS", "LONG"]\nheaders = { Authorization = "Bearer canary5" }'
        project.describe(
            ["{python}", "app.py", "{{port}}"],
            more,
            MY_API_KEY=SECRETS[1],
            TOKEN="Bearer canary5",
            HABITS="spends-nothing",
        )

    return make


def assert_no_secret(text, *folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    for name, shown in {"output": text, **{f: f.read_text("utf-8") for f in files}}.items():
        for mark in ("canary", "ary%22", "ary\\", 'ary"', "x" * 12):
            assert mark not in shown, name


def test_no_report_of_a_failure_has_a_secret(blurting, run, turnproof, tmp_path):
    blurting(SERVER)
    case = "consent/late-allow[thread-after-a-denial]"

    ran = run("run", f"--scenario={case}")

    assert (ran.status, ran.violated) == (1, {"ASK-04"}), ran.text
    assert [(r["id"], r["outcome"]) for r in ran.evidence["results"]] == [(case, "failed")]
    assert "***" in (ran.out / ran.evidence["results"][0]["trace"]).read_text("utf-8")
    assert_no_secret(ran.text + turnproof("finding", "ASK-04").text, ran.out)


def test_no_account_of_a_crash_has_a_secret(blurting, run, turnproof, project):
    blurting("sys.exit(1)")
    project.write({"test_it.py": CLASS})

    ran, doctor = run(), run("doctor")
    walk = turnproof("explore", "--steps=1", cwd=project.folder)
    tested = Pytest(project.folder, "-x")

    for text in (ran.text, doctor.text, walk.text, tested.text):
        assert "The server has ended with status 1" in text
        assert "***" in text
        assert_no_secret(text, ran.out)


@pytest.mark.parametrize(
    ("name", "value", "text", "shown"),
    [
        ("PASSWORD", "hunter", "hunter, hunters, \\nhunter", "***, hunters, \\n***"),
        ("ANY", "sk-0123456789abcdef", "sk-0123456789a... ...3456789abcdef", "***... ...***"),
        ("ANY", "Basic bWU6b3Blbi1zZXNhbWU=", "open-sesame bWU6b3Blbi1zZXNhbWU=", "*** ***"),
        ("ANY", "https://h.invalid/?api_key=abc123&v=2", "got abc123 and 2", "got *** and 2"),
        ("PEM", "-----BEGIN\nMIIEvQIB\n", "line MIIEvQIB", "line ***"),
        ("URL", "http://localhost:3000", "http://localhost:3000", "http://localhost:3000"),
        ("API_KEY", "none", "none of 1", "none of 1"),
    ],
)
def test_what_is_hidden(monkeypatch, name, value, text, shown):
    from turnproof.base import redaction

    monkeypatch.setattr(redaction, "_known", redaction.secrets_in([(name, value)]))
    assert redaction.without_secrets(text) == shown
