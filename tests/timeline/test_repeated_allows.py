"""A browser's allow carries its own history, so what follows a repeat of it is no other fault."""

from turnproof import timeline as t


def test_the_request_that_follows_is_no_retry(s):
    [tool] = s.calls(1)
    s.answer(asked := s.ask(tool)), s.run(tool), s.request()
    s.reply("error", "rate-limit", wait_s=2), s.answer(asked), s.request()
    assert s.judge("a_retry_waits") == []


def test_its_request_need_not_have_a_later_turns_call(s):
    [tool] = s.calls(1)
    s.answer(asked := s.ask(tool)), s.run(tool), s.request()
    old = list(s.history)
    s.finish(), s.begin(), s.answer(asked), s.round()
    s.request(old), s.request(), s.finish()
    assert "HIST-04" not in {rule for _, rule in s.faults()}


def test_a_stopped_call_that_has_run_again_may_read_as_successful(s):
    s.round(), s.request()
    run = s.mid_tool()
    run.prints = run.tool.replace("job", "outcome")
    s.stop(), s.add(t.ToolEnded(started=run)), s.end("cancelled")
    s.run(run.tool), s.request()
    assert "HIST-03" not in {rule for _, rule in s.faults()}


def test_each_of_two_repeats_is_charged_as_one(s):
    tool = s.round().tool
    s.request(), s.call(tool), s.answer(asked := s.ask(tool)), s.run(tool)
    s.answer(asked), s.answer(asked), s.run(tool), s.run(tool)
    faults = [each for each in s.judge("each_run_has_its_own_yes") if each.fault]
    assert [each.likely for each in faults] == ["ASK-02", "ASK-02"]


def test_a_lost_connection_explains_the_repeat_of_a_call_that_was_made_before(s):
    tool = s.round().tool
    s.request(), s.call(tool), s.allow(tool), s.run(tool)
    s.add(t.LinkLost(resends=True)), s.run(tool)
    assert s.judge("each_run_has_its_own_yes")[-1].likely == "ASK-02"
