"""Our client of a chat route, held against the AI SDK's own `AbstractChat`."""

import json
import os
import re
from collections import Counter

import pytest

from ai_sdk_generated import Generator, with_each_cut_of_an_input, with_each_field_wrong
from ai_sdk_streams import STREAMS, Page, serving
from support import ROOT, run_program
from turnproof.clients.posting import as_json
from turnproof.hosts.marks import clean_environment

pytestmark = pytest.mark.frameworks
OFFICIAL = (ROOT / "tests" / "agents" / "official_chat.mjs").read_text("utf-8")
FIRST_SEED = int(os.environ.get("TURNPROOF_TEST_FIRST_SEED", "0"))


def state_of(page):
    kind = "streaming" if page._is_streaming else page.ending.kind if page.ending else "ready"
    is_idle = kind == "no content" and page._is_resuming
    status = "ready" if is_idle or kind in ("ready", "abort", "empty") else "error"
    state = {"status": kind if kind == "streaming" else status, "messages": page._chat.as_sent()}
    state |= {
        "requests": page.requests[:],
        "error": page.ending.detail if kind == "error" else None,
    }
    page.requests.clear()
    return json.loads(as_json(state))


def next_act(page, chance):
    """Whatever a person could do now. Without a chance they send a message."""
    state = page.state()
    if chance and state.permissions and chance.random() < 0.9:
        asked, allow = chance.choice(state.permissions), chance.random() < 0.6
        approval = page._pauses[-1].questions[asked.id].request["id"]
        page.allow(asked, allow)
        return "answer", approval, allow
    if chance and page._is_streaming and chance.random() < 0.8:
        if chance.random() < 0.5:
            page.lose_link(resends=True)
            page.wait()
            return ("resume",)
        page.stop()
        page.ending = None
        return ("stop",)
    page.say("Hello")
    return "say", "Hello"


def played(server, answers, acts=2, chance=None, *, browses=False, **keys):
    page = Page(server, answers, browses=browses, resume_url="/chat/{{chat_id}}/stream", **keys)
    steps = [(next_act(page, chance), state_of(page)) for _ in range(acts)]
    page.disconnect()
    case = {"answers": answers, "acts": [act for act, _ in steps], "browses": browses, "keys": keys}
    return case, [state for _, state in steps]


def comparable(state):
    """Each client makes up its own ids, and its own words for what it rejects."""
    ids, text = {}, json.dumps(state | {"error": None}, sort_keys=True)
    return re.sub(
        r"[0-9a-f]{8}-[0-9a-f-]{27}", lambda it: str(ids.setdefault(it[0], len(ids))), text
    )


def compare(plays, tmp_path):
    """Gives how often each act has led to each status, and fails at the first difference."""
    done = run_program(
        ["node", "--input-type=module", "-e", OFFICIAL],
        typed=json.dumps([case for case, _ in plays]),
        cwd=ROOT / "examples" / "ai-sdk",
        env=clean_environment(tmp_path, tmp_path),
    )
    assert done.returncode == 0, done.stderr[-2000:]
    seen, differences = Counter(), []
    for (case, ours), line in zip(plays, done.stdout.split("\n")[:-1], strict=True):
        for place, (mine, theirs) in enumerate(zip(ours, json.loads(line), strict=True)):
            seen[case["acts"][place][0], theirs["status"]] += 1
            is_the_same = comparable(mine) == comparable(theirs)
            if not is_the_same or mine["error"] not in (None, theirs.get("error")):
                differences.append({"case": case, "act": place, "ours": mine, "theirs": theirs})
                break
    (tmp_path / "differences.json").write_text(json.dumps(differences))
    assert not differences, f"{len(differences)} cases differ. They are in {tmp_path}."
    return seen


@pytest.fixture
def server():
    with serving() as started:
        yield started


def test_the_streams_of_the_quick_tests(server, tmp_path):
    seen = compare([played(server, [each]) for each, *_ in STREAMS.values()], tmp_path)
    assert seen["say", "ready"] > 10


def test_each_wrong_value_of_each_field(server, tmp_path):
    seen = compare([played(server, [each], 1) for each in with_each_field_wrong()], tmp_path)
    assert min(seen["say", "ready"], seen["say", "error"]) > 200, seen


def test_each_cut_of_a_calls_input(server, tmp_path):
    seen = compare([played(server, [each], 1) for each in with_each_cut_of_an_input()], tmp_path)
    assert seen["say", "ready"] > 300


def test_generated_conversations(server, tmp_path):
    plays = []
    for seed in range(FIRST_SEED, FIRST_SEED + 400):
        chance = Generator(seed, f"{server.url}/job")
        keys = {"browses": chance.random() < 0.5, "resume_is_replay": chance.random() < 0.5}
        keys |= chance.choice([{}, {"sends": "last-message"}, {"body": {"id": 1, "model": "m"}}])
        plays.append(played(server, [chance.answer() for _ in range(8)], 6, chance, **keys))
    seen = compare(plays, tmp_path)
    endings = [(act, it) for act in ("say", "answer", "resume") for it in ("ready", "error")]
    assert min(seen[each] for each in [*endings, ("stop", "ready")]) > 20, seen
