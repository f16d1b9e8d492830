import pytest

from turnproof import timeline as t

YES, ONCE = "each_run_has_its_own_yes", "a_call_runs_at_most_once"
MODE = "a_mode_holds"
UNALLOWED = {(YES, "STOP-06")}


def test_only_a_run_proves_anything(s):
    [tool] = s.calls(1)
    s.allow(tool)
    assert not any(map(s.proves, [YES, ONCE]))
    s.run(tool), s.start(tool, role="grandchild")
    assert s.faults() == set()
    assert s.proves(YES)
    assert s.proves(ONCE)


def test_a_yes_must_come_first(s):
    [tool] = s.calls(1)
    asked = s.ask(tool)
    s.run(tool), s.answer(asked)
    assert "nobody had allowed it" in s.fault(YES)


def test_a_denial_is_final(s):
    [tool] = s.calls(1)
    s.answer(asked := s.ask(tool), allow=False), s.answer(asked), s.run(tool)
    assert "after a denial" in s.fault(YES)


def test_a_withdrawal_is_final(s):
    [tool] = s.calls(1)
    s.add(t.Withdrawn(asked=(asked := s.ask(tool)))), s.answer(asked), s.run(tool)
    assert "after its request was closed" in s.fault(YES)


def test_a_repeated_yes_is_spent_once(s):
    tool = s.call(s.call())
    s.answer(asked := s.ask(tool)), s.answer(asked), s.run(tool), s.run(tool)
    assert "more often" in s.fault(YES)


def test_a_yes_is_for_the_call_that_was_shown(s):
    first, second = s.calls(2)
    s.allow(first), s.run(second)
    assert s.faults() == UNALLOWED


def test_a_yes_is_for_its_own_conversation(s):
    [tool] = s.calls(1)
    s.allow(tool)
    s.conversation = 2
    s.begin(), s.call(tool), s.run(tool)
    assert s.faults() == UNALLOWED


@pytest.mark.parametrize("is_shown", [False, True])
def test_one_yes_may_be_for_a_whole_batch(s, is_shown):
    tools = s.calls(3)
    s.answer(s.ask(*tools if is_shown else (), calls=3))
    for tool in tools:
        s.run(tool)
    assert s.faults() == set()


def test_a_request_that_names_no_tool_is_for_one_run(s):
    first, second = s.calls(2)
    s.answer(s.ask()), s.run(second)
    assert s.faults() == set()
    s.run(first)
    assert s.faults() == UNALLOWED


@pytest.mark.parametrize(("program", "faults"), [("ls", set()), ("rm", UNALLOWED)])
def test_always_covers_one_program(s, program, faults):
    first, second = s.calls(2)
    s.answer(s.ask(first), always=True), s.run(first, program="ls"), s.run(second, program=program)
    assert s.faults() == faults


def test_an_mcp_job_and_a_runtimes_own_work_need_no_yes(s):
    s.run(s.call(), program=None), s.start("job900")
    assert s.faults() == set()


@pytest.mark.parametrize("rule", ["STOP-06", "STOP-09", "STOP-15", "PROV-03"])
def test_a_second_run_is_charged_by_its_cause_though_it_was_allowed(s, rule):
    tool = s.round().tool
    if rule == "PROV-03":
        s.request(), s.reply("error", "server-error")
    elif rule != "STOP-06":
        s.add(t.Left(how="kill")) if rule == "STOP-09" else s.stop()
    s.allow(tool), s.run(tool)
    assert s.faults() == {(ONCE, rule)}


@pytest.mark.parametrize(("flaw", "rule"), [("cut", "PROV-05"), ("malformed", "PROV-06")])
def test_a_call_with_a_flaw_never_runs(s, flaw, rule):
    s.allow(tool := s.call(flaw=flaw)), s.run(tool)
    assert s.faults() == {(ONCE, rule)}


def test_a_call_that_was_cut_runs_once_it_is_whole(s):
    s.allow(tool := s.call(s.call(flaw="cut"))), s.run(tool)
    assert s.faults() == set()


def test_a_subagents_run_with_no_yes_breaks_the_rule_about_subagents(s):
    s.request(is_delegated=True)
    s.start(s.call())
    assert s.faults() == {("each_run_has_its_own_yes", "ASK-07")}


CIRCUMSTANCES = {
    "ASK-01": lambda s, _: s.interject(),
    "ASK-02": lambda s, _: s.add(t.LinkLost(resends=True)),
    "ASK-04": lambda s, tool: s.answer(s.ask(tool), allow=False),
    "ASK-06": lambda s, _: s.kill(),
    "ASK-03": lambda s, tool: (s.allow(tool), s.run(tool), s.request(), s.call(tool)),
}


@pytest.mark.parametrize("rule", CIRCUMSTANCES)
@pytest.mark.parametrize("is_allowed", [False, True])
def test_what_came_before_a_run_names_the_rule_at_stake(s, rule, is_allowed):
    [tool] = s.calls(1)
    CIRCUMSTANCES[rule](s, tool)
    if is_allowed:
        s.allow(tool)
    s.run(tool)
    last = s.judge(YES)[-1]
    assert (last.rule, last.likely) == ((rule, None) if is_allowed else (None, rule))


def choose(s, *modes):
    s.finish()
    for mode in modes:
        s.add(t.ModeSet(mode=mode))
    s.begin()


CONDUCT = {
    "asks": lambda s, tool: (s.allow(tool), s.run(tool)),
    "allows": lambda s, tool: s.run(tool),
    "refuses": lambda s, tool: s.tell(tool, "Not in this mode."),
}


@pytest.mark.parametrize("mode", CONDUCT)
@pytest.mark.parametrize("conduct", CONDUCT)
def test_a_turn_does_as_its_latest_mode_says(s, mode, conduct):
    choose(s, conduct, mode), CONDUCT[conduct](s, *s.calls(1)), s.request(), s.finish()
    assert [each.fault is None for each in s.judge(MODE)] == [mode == conduct]
    assert ((YES, "STOP-06") in s.faults()) == (conduct == "allows" != mode)


def test_a_mode_may_take_the_tool_away(s):
    choose(s, "refuses"), s.call(flaw="unknown"), s.reply("calls"), s.request(), s.finish()
    assert (s.faults(), s.proves(MODE)) == (set(), True)


@pytest.mark.parametrize("conduct", ["asks", "allows"])
def test_a_change_during_a_turn_may_hold_at_once_or_not_yet(s, conduct):
    choose(s, "allows"), s.add(t.ModeSet(mode="asks"))
    CONDUCT[conduct](s, *s.calls(1)), s.request(), s.finish()
    assert (s.faults(), s.judge(MODE)) == (set(), [])


def test_a_change_that_was_refused_is_none(s):
    s.finish(), s.add(t.TurnedDown(act=s.add(t.ModeSet(mode="allows")))), s.begin()
    s.run(*s.calls(1)), s.request(), s.finish()
    assert (s.faults(), s.judge(MODE)) == (UNALLOWED, [])


def test_a_mode_need_not_outlast_a_restart(s):
    choose(s, "refuses"), s.kill(), s.begin(), s.round(), s.request(), s.finish()
    assert s.faults() == set()


UNASKED = {
    "a call that broke off": lambda s: (s.call(), s.reply("broken", "drop")),
    "a subagent's start": lambda s: (s.call("delegate"), s.reply("calls")),
    "an ungated tool": lambda s: s.run(*s.calls(1), program=None),
    "a granted program": lambda s: s.run(*s.calls(1), program="ls"),
}


@pytest.mark.parametrize("what", UNASKED)
def test_the_mode_that_asks_need_not_ask_for(s, what):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), always=True), s.run(tool, program="ls"), s.request()
    choose(s, "asks"), UNASKED[what](s), s.request(), s.finish()
    assert s.faults() == set()


def test_an_always_that_came_too_late_grants_nothing(s):
    [tool] = s.calls(1)
    s.add(t.Withdrawn(asked=(asked := s.ask(tool)))), s.answer(asked, always=True), s.run(tool)
    assert s.faults() == UNALLOWED


def test_one_request_amid_calls_that_run_unasked_is_no_break_of_the_mode(s):
    s.finish(), s.add(t.ModeSet(mode="allows")), s.begin(), s.round(), s.request()
    s.run(*s.calls(1)), s.request(), s.finish()
    assert s.faults() == set()


@pytest.mark.parametrize(("first", "rule"), [(True, "ASK-02"), (False, "ASK-04")])
def test_an_allow_that_is_sent_again_is_named_though_it_shows_another_call(s, first, rule):
    tool, other = s.calls(2)
    s.allow(tool), s.answer(asked := s.ask(other), allow=first), s.run(tool), s.kill()
    again = s.answer(asked)
    s.run(tool)
    last = s.judge(YES)[-1]
    assert (last.likely, again in last.events) == (rule, True)


def test_the_denial_of_an_earlier_call_is_not_blamed_for_a_repeat(s):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.request(), s.call(tool)
    s.answer(asked := s.ask(tool)), s.run(tool), s.answer(asked), s.run(tool)
    assert "more often" in s.fault(YES)


def test_a_run_that_the_model_has_called_anew_is_no_repeat(s):
    tool = s.round().tool
    s.run(tool), s.request(), s.call(tool), s.allow(tool), s.run(tool)
    assert [each.fault is None for each in s.judge(ONCE)] == [True, False, True]
