"""What the runner makes of the checks' judgements."""

import pytest

from turnproof import protocol
from turnproof.catalogue.loading import unchecked_catalogue
from turnproof.runner.judging import judge

TARGET = protocol.Identity(
    protocol=protocol.PROTOCOL_VERSION,
    name="any",
    version="1",
    profiles=("stop",),
    stores=(protocol.Store(name="session"),),
)


@pytest.mark.parametrize("assumed", [False, True])
def test_an_ending_is_proof_only_if_the_target_has_said_it(s, assumed):
    s.stop(), s.hang_up(), s.end("cancelled", assumed=assumed)

    findings = judge(unchecked_catalogue(), s.timeline(), TARGET, "session", ["STOP-04"])

    assert (findings.breaks, "STOP-04" in findings.proven) == ([], not assumed)
