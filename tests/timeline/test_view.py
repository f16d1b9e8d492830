"""How a timeline is cut into stories, and what it says of them."""

import pytest

from timelines import FULL_WINDOW, Script, said
from turnproof import timeline as t

ACTS = {
    "nothing": (lambda s: None, False, True),
    "an allow": (lambda s: s.round(), False, True),
    "a refused message": (lambda s: s.add(t.TurnedDown(act=s.interject())), False, True),
    "a refused stop": (lambda s: s.add(t.TurnedDown(act=s.stop())), False, True),
    "a message": (lambda s: s.interject(), True, False),
    "a message and a stop": (lambda s: (s.interject(), s.stop()), True, False),
    "a stop and a message": (lambda s: (s.stop(), s.interject()), False, False),
    "a denial": (lambda s: s.answer(s.ask(), allow=False), False, False),
    "an allow twice": (lambda s: s.answer(s.allow("job001").asked), False, False),
    "an allow of an older request": (lambda s: s.answer(t.Asked(shown="job001")), False, False),
    "a lost link": (lambda s: s.add(t.LinkLost(resends=True)), False, False),
}


@pytest.mark.parametrize("act", ACTS)
def test_a_story_knows_what_the_person_did_to_it(s, act):
    do, is_crowded, is_left_alone = ACTS[act]
    do(s), s.end()
    timeline = s.timeline()
    [story] = timeline.stories_with_the_crowded
    assert (story.is_crowded, story.is_left_alone) == (is_crowded, is_left_alone)
    assert timeline.stories == ([] if is_crowded else [story])


def test_a_crowded_story_ends_with_its_own_turn(s):
    s.interject(), s.add(t.TurnBegan(turn="queued"))
    s.add(t.TurnEnded(turn="queued", outcome="cancelled"))
    ended = s.finish()
    assert [story.ended for story in s.timeline().stories_with_the_crowded] == [ended]


BLURS = {
    "a later message reaches the model": lambda s: s.request([said(s.interject().message)]),
    "a Turn begins unasked": lambda s: s.add(t.TurnBegan(turn="another")),
    "the person steers": lambda s: s.add(t.Steered(action="resumes")),
}


@pytest.mark.parametrize("blur", BLURS)
def test_a_turn_has_no_story_once(s, blur):
    BLURS[blur](s), s.finish()
    assert s.timeline().stories_with_the_crowded == []


def test_the_events_between_two_are_those_of_their_conversation(s):
    first = s.latest
    s.conversation = 2
    other = s.begin()
    s.conversation = 1
    second, third = s.request(), s.request()
    timeline = s.timeline()
    timeline.of(t.Requested).clear()
    assert timeline.of(t.Requested) == [first, other, second, third]
    assert timeline.of(t.Requested, after=first, before=third) == [second]
    assert timeline.of(t.Requested, before=other) == []


CAUSES = {
    "an overflow": (lambda s: s.reply("error", "overflow"), True),
    "an unusable request": (lambda s: s.reply("error", "unusable"), True),
    "a full window": (lambda s: s.reply(tokens=FULL_WINDOW), True),
    "another error": (lambda s: s.reply("error", "server-error"), False),
    "an answer": (Script.reply, False),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_to_compact_counts_from_its_reply_on(s, cause):
    reply, is_a_cause = CAUSES[cause]
    first, middle = s.latest, s.add(t.CaughtUp())
    reply(s)
    last, timeline = s.request(), s.timeline()
    assert not timeline.may_compact(first, middle)
    assert timeline.may_compact(first, last) == timeline.may_compact(last) == is_a_cause


@pytest.mark.parametrize("answer", ["a round", "a summary", "one with no usage", "another's"])
def test_only_a_round_that_reports_room_takes_the_cause_away(s, answer):
    s.reply("error", "overflow")
    s.conversation = 2 if answer == "another's" else 1
    s.request([said("msg0100")], is_side_request=answer == "a summary")
    s.reply().reports_usage = answer != "one with no usage"
    s.conversation = 1
    last = s.request()
    assert s.timeline().may_compact(last) == (answer != "a round")
