"""What the ACP client makes of an error for a prompt that was sent during a Turn."""

from concurrent.futures import Future
from itertools import count
from types import SimpleNamespace

import pytest

from turnproof import protocol
from turnproof.clients.acp.conversation import AcpSession
from turnproof.clients.acp.link import AgentSaidNo
from turnproof.clients.ledger import Ledger


@pytest.mark.parametrize(
    ("failing", "status", "outcomes"),
    [((1,), "not-applied", [None]), ((0, 1), "applied", ["failed", "failed"])],
    ids=["while-the-turn-is-live", "with-the-turn-that-took-it-in"],
)
def test_an_error_is_a_refusal_only_while_the_agent_is_busy(failing, status, outcomes):
    responses = [Future(), Future()]
    waiting = iter(responses)
    agent = SimpleNamespace(link=SimpleNamespace(request=lambda *_, **__: next(waiting)))
    session = AcpSession(ledger := Ledger(count(1)), "s", agent)
    for name in ("first", "second"):
        session.send(protocol.Send(operation=name, text=name))

    for place in failing:
        responses[place].set_exception(AgentSaidNo({"code": -32603, "message": "No."}))

    assert (ledger.operations["second"].status, session.state().outcomes) == (status, outcomes)
