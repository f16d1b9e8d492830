"""Whether two runs are about one target, for each way in which that can be known."""

import pytest

from turnproof_reports.evidence import Target
from turnproof_reports.identity import identity_of, naming, relation


def run(command="python agent.py", file="agent.toml", name=None, package=None, version="1"):
    identity = identity_of(package, name, file, command.split())
    return Target(name=name or "python", version=version, identity=identity)


def old(name, version="1", target=None, store="session"):
    again = f"turnproof run --target {target} {{flags}}" if target else "turnproof run {flags}"
    return Target(name=name, version=version, again=again, stores={store: ()})


PAIRS = {
    "same": {
        "a release that does not start": (run(package="p", name="P"), run(package="p", version="")),
        "a release with a new name": (run(package="p", name="P"), run(package="p", name="Q")),
        "one name, however it starts": (run("a", "a.toml", "P"), run("b", "b.toml", "p")),
        "checkouts, from above": (run(file="base/a.toml"), run(file="head/a.toml")),
        "a new flag": (run("node app.ts"), run("node app.ts --fast")),
        "a new pin": (run("uvx agent==1.2"), run("uvx agent==2")),
        "an adapter in a new folder that does not start": (
            run("/v1/bin/python /v1/adapter.py", None, "P"),
            run("C:\\v2\\python adapter.py", None, version=""),
        ),
        "old evidence and new": (old("P"), run(name="P")),
    },
    "different": {
        "two packages, one of which does not start": (
            run(package="p", name="P"),
            run(package="q", version=""),
        ),
        "two names": (run(name="P"), run(file="other.toml", name="Q")),
        "nothing in common": (run("python a.py", "a.toml"), run("python b.py", "b.toml")),
        "old evidence with two names": (old("P"), old("Q")),
    },
    "unsure": {
        "a fork that kept its name": (run(package="p", name="P"), run("q", "q.toml", "P", "q")),
        "a new name, started as before": (run(name="P"), run(name="Q")),
        "a version in the name": (run("a", name="app 1.2"), run("b", name="app 1.3")),
        "one command in two files": (run(file="old.toml"), run(file="new.toml")),
        "two commands under one file name": (run("uvicorn a:app"), run("uvicorn b:app")),
        "something else that does not start": (run(name="P"), run("b", "b.toml", version="")),
        "old evidence of a failed start": (old("P"), old("acp:p==9", "")),
        "old evidence of two checkouts": (old("base", store="thread"), old("head", store="thread")),
        "old evidence of nameless agents": (
            old("python", "unknown", "acp:a.toml"),
            old("python", "unknown", "acp:b.toml"),
        ),
    },
}


@pytest.mark.parametrize(
    ("expected", "pair"), [(answer, name) for answer, pairs in PAIRS.items() for name in pairs]
)
def test_the_relation_either_way_round(expected, pair):
    one, other = PAIRS[expected][pair]
    assert (relation(one, other), relation(other, one)) == (expected, expected)


@pytest.mark.parametrize(
    ("name", "saved", "printed"),
    [
        ("reference", "run -n1", "run --target reference -n1"),
        ("mine", "run -n1", "run --config turnproof.toml -n1"),
        ("reference", "run -- mine", "run -- mine"),
    ],
)
def test_a_command_from_old_evidence_gets_its_target(name, saved, printed):
    assert naming(old(name), f"turnproof {saved}") == f"turnproof {printed}"
