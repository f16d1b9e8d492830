"""`turnproof-ref serve`, on a real socket."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest


@pytest.fixture
def call(served):
    url = urlsplit(served.url)
    usual = {"Authorization": f"Bearer {url.query.removeprefix('token=')}"}

    def request(route, body=None, headers=usual, **fields):
        if body is None and fields:
            body = json.dumps({"sessionId": served.session} | fields)
        with closing(http.client.HTTPConnection(url.netloc, timeout=60)) as client:
            client.request("GET" if body is None else "POST", f"/api/model/{route}", body, headers)
            response = client.getresponse()
            answer = json.load(response)
        assert response.status == 200 or answer.keys() == {"error", "code"}
        return response.status, answer.get("code", answer)

    request.headers = usual
    return request


def test_approve_and_interrupt_and_what_is_stale(call):
    first = call("state")[1]
    assert call("approve", checkpointId="cp-1", intentHash="0") == (409, "stale_hash")
    approved = call("approve", checkpointId="cp-1", intentHash=first["intentHash"])[1]
    second = call("interrupt", correction="I didnt ask for a logo")[1]

    assert (first["generationAuthority"], approved["generationAuthority"]) == (False, True)
    assert (second["status"], second["difference"]["removed"]) == ("proposed", ["Add a logo"])
    assert call("approve", checkpointId="cp-1") == (409, "stale_checkpoint")
    assert call("interrupt", checkpointId="cp-1", correction="no") == (409, "stale_checkpoint")
    assert call("state")[1] == second


def test_bad_input_and_strangers_change_nothing(call, served):
    before, approval = call("state"), {"checkpointId": "cp-1"}

    for body in ("", "{", "[]", b"\xff", "[" * 100_000, '{"sessionId": 3}'):
        assert call("approve", body) == (400, "invalid")
    assert call("approve", **approval, intent_hash="misspelt") == (400, "invalid")
    assert call("approve", **approval, sessionId="goal-other") == (400, "unknown_session")
    assert call("interrupt", correction=" ") == (400, "blank")
    assert call("interrupt", correction="x" * 10_001) == (400, "too_long")
    assert call("interrupt", correction="x" * 135_000) == (413, "too_large")
    assert call("approve") == (405, "no_route")
    for headers, refusal in [
        ({"Authorization": ""}, (401, "wrong_token")),
        ({"Authorization": "Bearer caf\xe9"}, (401, "wrong_token")),
        ({"Host": "rebound.invalid"}, (403, "wrong_host")),
        ({"Origin": "http://elsewhere.invalid"}, (403, "wrong_origin")),
        ({"Origin": "http://127.0.0.1:1"}, (403, "wrong_origin")),
        ({"Origin": "null"}, (403, "wrong_origin")),
    ]:
        assert call("approve", headers=call.headers | headers, **approval) == refusal
        assert call("state", headers=call.headers | headers) == refusal

    assert call("state") == before


@pytest.mark.skipif(not psutil.LINUX, reason="only there can a test list another process's sockets")
def test_it_listens_on_loopback_alone(served):
    sockets = psutil.Process(served.process.pid).net_connections()

    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
