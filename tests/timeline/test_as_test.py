"""A timeline, written as a test for the fixture `agent`."""

from turnproof.runner.as_test import as_test
from turnproof_reports.evidence import Break, Failure, Happening


def test_it_has_the_stop_also_if_what_is_at_fault_began_before_that(s):
    run = s.mid_tool()
    events = s.stop(), s.end("cancelled"), run
    shown = [Happening(e.number, e.at, e.lane, "", "", e.conversation) for e in events]
    failure = Failure(step=1, call="", expected="it is gone", got="", events=tuple(shown))

    test = as_test(s.timeline(), Break("STOP-01", failure), is_standing=True)

    assert test.split()[-2:] == ["call1.wait_until_running()", "agent.stop()"]
