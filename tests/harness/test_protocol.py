import json
import subprocess
import sys

import jsonschema
import pytest

from support import adapter, run_program
from turnproof.session.verb_group import verb_groups
from turnproof.wire.messages import NOTIFICATIONS, VERBS
from turnproof.wire.schema import json_schema

verb_groups()
SCHEMA = json_schema()


def validator(name=None):
    schema = SCHEMA if name is None else {"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{name}"}
    return jsonschema.Draft202012Validator(schema)


def test_the_printed_schema_is_valid(turnproof):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert json.loads(turnproof("schema").stdout) == SCHEMA


def test_real_traffic_of_every_verb_fits_the_schema(turnproof, tmp_path):
    scenarios = [
        *("monitor/blocked-restore", "monitor/late-retry", "monitor/advancement-settles"),
        *(
            "interactive/agent-step",
            "stop/late-allow",
            "stop/lost-client[*-asking]",
            "workbench/pasted-newline",
            "intent/text-gate",
            "durability/killed-debit",
            "durability/two-schedulers",
            "intent/after-an-interrupt[*]",
        ),
    ]
    selection = ("-n1", "--store=sqlite", *(f"--scenario={name}" for name in scenarios))
    assert turnproof("run", *selection, *adapter("tap", "traffic.jsonl")).status == 0
    seen, asked = set(), None

    for line in (tmp_path / "traffic.jsonl").read_bytes().splitlines():
        message = json.loads(line)
        if "method" in message:
            validator().validate(message)
            seen.add(message["method"])
            asked = message["method"] if "id" in message else asked
        else:
            validator(f"{asked}.result").validate(message["result"])

    of_agents = {"switch", "set_mode", "lose_link"}
    assert seen | of_agents == VERBS.keys() | NOTIFICATIONS.keys()


@pytest.mark.parametrize(
    "result", [{}, {"action": "dance", "may_work": True}, {"problem": "headache"}]
)
def test_the_schema_refuses_a_wrong_result(result):
    assert not validator("guard.result").is_valid(result)


def test_a_server_survives_bad_requests_and_ignores_new_fields():
    requests = [
        b"not json",
        b"",
        b'{"jsonrpc": "2.0", "id": 1, "method": "__init__"}',
        b'{"jsonrpc": "2.0", "id": 2, "method": "guard", "params": {}}',
        b'{"jsonrpc": "2.0", "id": 3, "method": "hello", "params": {"protocol": 9, "new": 1}}',
    ]
    command = [sys.executable, "-m", "turnproof_ref.surfaces.adapter"]
    done = subprocess.run(command, input=b"\r\n".join(requests), capture_output=True, check=True)

    *errors, hello = map(json.loads, done.stdout.splitlines())
    assert [error["error"]["code"] for error in errors] == [-32700, -32601, -32602]
    assert hello["result"]["protocol"] == 1


def test_importing_the_protocol_does_not_import_pytest():
    code = "import sys, turnproof, turnproof.protocol; print('pytest' in sys.modules)"

    assert run_program([sys.executable, "-c", code]).stdout.strip() == "False"
