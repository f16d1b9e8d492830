"""What becomes of one call is not held against another in its Turn."""

import pytest

from timelines import Script
from turnproof import timeline as t


@pytest.mark.parametrize(("gap_s", "is_blamed"), [(0, False), (2, True)])
def test_a_functions_error_may_cut_off_a_sibling_that_has_only_just_ended(gap_s, is_blamed):
    script = Script()
    script.begin()
    sibling, failing = script.calls(2)
    script.run(sibling, told="Interrupted.", role="call")
    script.wait(gap_s)
    script.add(t.ToolEnded(started=script.start(failing, role="call", fails=True)))
    script.tell(failing, "An error.")
    script.end("failed")
    script.begin()

    assert any(each.fault for each in script.judge("an_effect_is_remembered")) == is_blamed


@pytest.mark.parametrize("is_shown_as_ended", [False, True])
def test_the_state_of_a_denied_call_is_not_that_of_its_repeat(is_shown_as_ended):
    script = Script()
    script.begin()
    [tool] = script.calls(1)
    script.answer(script.ask(tool), allow=False)
    script.show_call(tool, "ended")
    script.request()
    script.call(tool)
    script.reply("calls")
    script.allow(tool)
    script.start(tool, stays=True)
    if is_shown_as_ended:
        script.add(t.CallShown(call="another-id", tools=[tool], state="ended"))
    script.wait(3)
    script.stop()

    assert any(each.fault for each in script.judge("a_calls_state_is_true")) == is_shown_as_ended


def test_an_assert_in_a_check_does_not_spell_out_a_long_turn():
    script = Script()
    script.begin()
    for _ in range(20):
        script.round(), script.request()
    timeline = script.timeline()

    assert max(len(repr(each)) for each in (timeline, *timeline.stories)) < 200
