"""What holds of the usage that the client is told of."""

from collections.abc import Iterable, Iterator

from turnproof.timeline import (
    HungUp,
    Judgement,
    Left,
    Replied,
    Requested,
    Sent,
    Story,
    Timeline,
    ToolStarted,
    broken,
    kept,
    standing_check,
)
from turnproof_scenarios.display.checks import has_one_client, own_answers


@standing_check("SHOW-02", since=4)
def usage_is_the_sum(timeline: Timeline) -> Iterator[Judgement]:
    """The usage of a Turn is no less and no more than the model has reported.

    Requests for a title or a summary, and answers that broke off or were thrown away, may be
    counted or not. A Turn that did not complete need not tell of any. Cached and reasoning tokens
    may be told apart.
    """
    for story in timeline.stories:
        ended = story.ended
        if not (ended and has_one_client(story)):
            continue
        if (story.stop or ended.outcome != "completed") and not any(ended.tokens or ()):
            continue
        if not (counted := _surely_counted(story, timeline)):
            continue
        if ended.tokens is None:
            yield broken("the Turn completed, and the client was told of no usage", ended)
            continue
        requests = [e for e in timeline.of(Requested, before=ended) if _may_count(e, story)]
        if ended.counts_the_conversation:
            counted = [
                r
                for each in _since_a_restart(story, timeline)
                for r in _surely_counted(each, timeline)
            ]
            if not counted:
                continue
        ends: list[Replied | HungUp] = [*timeline.of(Replied), *timeline.of(HungUp)]
        possible = [each for each in ends if each.requested in requests and not _is_a_refusal(each)]
        least, most = _sum_without_shares(counted), _sum(possible, each_with=1)
        if not all(
            low <= got <= high for low, got, high in zip(least, ended.tokens, most, strict=True)
        ):
            how = "less" if any(map(int.__lt__, ended.tokens, least)) else "more"
            fault = f"the usage is {how} than the model reported. The client was told of "
            fault += "{} tokens in and {} out, and the answers add up to {} and {}"
            yield broken(fault.format(*ended.tokens, *_sum(counted)), *counted[-3:], ended)
        elif ended.total_tokens is None or sum(least) <= ended.total_tokens <= sum(most):
            yield kept(counted[-1], ended)
        else:
            fault = "the total of the usage is not what the model reported. The client was told "
            fault += f"of {ended.total_tokens}, and the answers add up to {sum(_sum(counted))}"
            yield broken(fault, *counted[-3:], ended)


def _surely_counted(story: Story, timeline: Timeline) -> list[Replied]:
    """Of a Turn that did not complete, the last answer may not have been read to its end."""
    answers = own_answers(story, timeline)
    if timeline.may_compact(story.sent, story.ended) and has_one_client(story):
        # Any other answer may be a summary.
        answers = [each for each in story.of(Replied) if each.ending == "calls"]
    answers = [each for each in answers if each.reports_usage and each.requested in story.rounds]
    answers = [each for each in answers if not _was_thrown_away(each, story)]
    is_completed = story.ended and story.ended.outcome == "completed" and not story.stop
    return [each for each in answers if is_completed or each.requested is not story.rounds[-1]]


def _was_thrown_away(reply: Replied, story: Story) -> bool:
    """A guard against loops may drop an answer with its calls, and ask again."""
    asked = reply.requested
    again = next((each for each in story.rounds if each.number > reply.number), None)
    if again is None or reply.ending != "calls":
        return False
    is_unrun = not story.of(ToolStarted, after=asked, before=again)
    return is_unrun and len(again.request.parts("result")) == len(asked.request.parts("result"))


def _may_count(requested: Requested, story: Story) -> bool:
    is_cumulative = story.ended and story.ended.counts_the_conversation
    return bool(is_cumulative or requested.is_side_request or requested.number > story.sent.number)


def _since_a_restart(last: Story, timeline: Timeline) -> Iterator[Story]:
    """A running total may begin again after a restart or a compaction."""
    for story in timeline.stories:
        is_earlier = story.sent in timeline.of(Sent, before=last.ended)
        is_reset = is_earlier and timeline.of(Left, after=story.sent, before=last.ended)
        if is_earlier and not (is_reset or timeline.may_compact(story.sent, last.ended)):
            yield story


def _is_a_refusal(end: Replied | HungUp) -> bool:
    return isinstance(end, Replied) and end.ending == "error"


def _sum_without_shares(replies: list[Replied]) -> tuple[int, int]:
    read, written = _sum(replies)
    return read - sum(e.shares[0] for e in replies), written - sum(e.shares[1] for e in replies)


def _sum(ends: Iterable[Replied | HungUp], each_with: int = 0) -> tuple[int, int]:
    """Anthropic's stream opens with a count of one token out, which a runtime may add."""
    tokens = [each.tokens for each in ends]
    return sum(read for read, _ in tokens), sum(written + each_with for _, written in tokens)
