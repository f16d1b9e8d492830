"""A check must not read all of a long conversation again for each of its Turns."""

import sys
from itertools import count

import pytest

from timelines import CHECKS, Script


def calls_to_judge(check, turns):
    """Calls are counted, since times differ from run to run."""
    script, calls = Script(), count()
    for _ in range(turns):
        script.begin()
        for _ in range(10):
            script.show("la ")
        script.speak(), script.finish()
    timeline = script.timeline()
    sys.setprofile(lambda *_: next(calls))
    try:
        assert not any(each.fault for each in CHECKS[check].judge(timeline))
    finally:
        sys.setprofile(None)
    return next(calls)


@pytest.mark.parametrize("check", ["the_ending_comes_last", "each_message_arrives_once"])
def test_ten_times_the_turns_take_about_ten_times_the_work(check):
    assert calls_to_judge(check, 200) < 15 * calls_to_judge(check, 20)
