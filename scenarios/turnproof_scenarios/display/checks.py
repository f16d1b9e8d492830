"""What holds of the text and the calls that the client is shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from turnproof.timeline import (
    Answered,
    Asked,
    Called,
    CallShown,
    Event,
    Judgement,
    Left,
    LinkLost,
    ModeSet,
    Released,
    Reopened,
    Replied,
    Requested,
    Sent,
    Shown,
    Spoke,
    Steered,
    Stopped,
    Story,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnBegan,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import SPOKEN_WORD
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.crossing.results import called_once, never_allowed, refused_by_the_mode

_MOMENTS_TO_SHOW = 0.7
_OVER = ("succeeded", "failed", "ended")
_MOST_QUOTED = 120
_Mentions = dict[tuple[int, str], list[Shown | Called | CallShown | Asked]]


def own_answers(story: Story, timeline: Timeline) -> list[Replied]:
    """The whole answers that were meant for the person, up to the one that ends the Turn.

    A request for a summary or a suggestion may look like a round, and its answer is not shown.
    """
    if timeline.may_compact(story.sent, story.ended) or not has_one_client(story):
        return []
    flawed = {call.requested for call in story.of(Called) if call.flaw}
    replies = [reply for each in story.rounds if (reply := story.reply_to(each))]
    whole = [e for e in replies if e.ending in ("answer", "calls") and e.requested not in flawed]
    return whole[: next((n for n, each in enumerate(whole, 1) if each.ending == "answer"), None)]


def has_one_client(story: Story) -> bool:
    """A repeated answer or request may begin a run of which our client shows nothing."""
    asked = [each.asked for each in story.of(Answered)]
    return not story.of(Left) and len(asked) == len(set(asked).intersection(story.of(Asked)))


@standing_check("SHOW-01", since=4)
def each_piece_is_shown_once(timeline: Timeline) -> Iterator[Judgement]:
    """The client has each piece of a whole answer, once and in order, and no piece twice."""
    spoken: dict[str, Spoke] = {}
    for story in timeline.stories:
        blocks = [each for each in story.of(Spoke) if is_a_round(each.requested)]
        if not story.of(LinkLost):
            spoken |= {word: each for each in blocks for word in SPOKEN_WORD.findall(each.text)}
        if story.ended is None:
            continue
        following = next(iter(timeline.of(Sent, after=story.ended)), None)
        pieces = [e for e in timeline.of(Shown, after=story.sent, before=following) if e.text]
        start = max((n for n, each in enumerate(pieces) if each.is_all), default=0)
        text = " ".join("".join(each.text for each in pieces[start:]).split())
        times = Counter(SPOKEN_WORD.findall(text))
        if twice := [word for word, number in times.items() if number > 1 and word in spoken]:
            fault = f"the text with {twice[0]} is shown {times[twice[0]]} times"
            yield broken(fault, spoken[twice[0]], pieces[-1])
        elif pieces and pieces[-1].is_a_screen:
            yield from _on_a_screen(story, list(times), pieces[-1], timeline)
        else:
            yield from _in_order(story, text, timeline)
    for seen in () if any(e.is_a_screen for e in timeline.of(Shown)) else timeline.of(Reopened):
        for word, number in Counter(seen.words).most_common(1):
            if number > 1 and word in spoken:
                fault = f"after a restart, the text with {word} is shown {number} times"
                yield broken(fault, spoken[word], seen)


def _on_a_screen(
    story: Story, shown: list[str], screen: Shown, timeline: Timeline
) -> Iterator[Judgement]:
    """Only the words that are known again can be judged, and only while they are in sight."""
    requests = {each.requested for each in own_answers(story, timeline)}
    blocks = [each for each in story.of(Spoke) if each.requested in requests]
    words = [word for each in blocks for word in SPOKEN_WORD.findall(each.text)]
    in_sight = [word for word in shown if word in words]
    if in_sight != [word for word in words if word in in_sight]:
        yield broken(f"the text with {in_sight[0]} is shown out of order", blocks[0], screen)
    elif words and in_sight == words:
        yield kept(blocks[0], screen)


def _in_order(story: Story, text: str, timeline: Timeline) -> Iterator[Judgement]:
    if story.ended is None or story.ended.assumed:
        return
    place, requests = 0, {each.requested for each in _must_be_shown(story, story.ended, timeline)}
    for block in (each for each in story.of(Spoke) if each.requested in requests):
        said = " ".join(block.text.split())
        if not (words := SPOKEN_WORD.findall(said)):
            continue
        if (found := text.find(said, place)) >= 0:
            place = found + len(said)
            yield kept(block, story.ended)
            continue
        if said in text:
            how = "is shown out of order"
        elif starts := [text.index(word) for word in words if word in text]:
            how = f"is not shown as it came. The client has: {text[min(starts) :][:_MOST_QUOTED]}"
        else:
            how = "is never shown"
        yield broken(f"the text with {words[0]} {how}", block, story.ended)


def _must_be_shown(story: Story, ended: TurnEnded, timeline: Timeline) -> list[Replied]:
    answers = own_answers(story, timeline)
    is_whole = ended.outcome == "completed" or [e.ending for e in answers[-1:]] == ["answer"]
    if is_whole and not story.stop:
        return answers
    # A client may take back a Turn that is cut short, or be shown nothing before its end.
    if ended.retracted or any(each.is_all for each in story.of(Shown)) or not story.rounds:
        return []
    last = story.reply_to(story.rounds[-1])
    answers = [e for e in answers if e is not last and story.of(CallShown, after=e.requested)]
    # With this ending an ACP agent says that the answer stands, as far as it has got.
    if last and last.ending == "length" and ended.detail == "max_tokens" and not story.stop:
        is_plain = not timeline.may_compact(story.sent, ended) and has_one_client(story)
        answers += [last] if is_plain else []
    return answers


@standing_check("SHOW-03", since=4)
def a_calls_state_is_true(timeline: Timeline) -> Iterator[Judgement]:
    """A call is not shown as ended while it runs, as run if denied, or as open after its Turn."""
    unrun, refused = never_allowed(timeline), refused_by_the_mode(timeline)
    for story in timeline.stories:
        following = next(iter(timeline.of(Sent, after=story.events[-1])), None)
        shown = timeline.of(CallShown, after=story.sent, before=following)
        shown = [each for each in shown if each.state != "handed-over"]
        for run in story.of(ToolStarted):
            if run.stays and run.role != "grandchild":
                yield from _while_it_runs(run, _news_of(run, shown, story), story, timeline)
        latest = {each.call: each for each in shown}.values()
        never_ran = {call.tool for call in story.of(Called)}
        never_ran -= {run.tool for run in story.of(ToolStarted)}
        for denial in (each for each in story.of(Answered) if each.asked and not each.allow):
            denied = never_ran.intersection(denial.asked.tools if denial.asked else ())
            for last in (each for each in latest if each.tools and denied.issuperset(each.tools)):
                if last.state == "succeeded":
                    fault = f"{last.tools[0]} was denied, and is shown as successful"
                    yield broken(fault, denial, last)
                elif last.state == "failed":
                    yield kept(denial, last)
        # A mode may run a call in a sandbox, where its command fails.
        begun = {each.call for each in shown if each.state == "running"}
        for last in (each for each in latest if each.state == "succeeded"):
            is_refused = refused.keys() >= {*last.tools} and last.call not in begun
            if last.tools and (is_refused or (story.stop and unrun.keys() >= {*last.tools})):
                yield broken(f"{last.tools[0]} never ran, and is shown as successful", last)
        # After a stop it is the client that marks the open calls, as ACP has it.
        if story.ended and not (story.ended.assumed or story.stop or story.of(Left)):
            for last in latest:
                yield from _after_the_turn(last, story, story.ended)
    for seen in timeline.of(Reopened):
        for tool in (each for each in seen.succeeded if each in unrun):
            fault = f"{tool} never ran, and after a restart it is shown as successful"
            yield broken(fault, unrun[tool], seen)
        yield from _open_after_a_restart(seen, timeline)


def _open_after_a_restart(seen: Reopened, timeline: Timeline) -> Iterator[Judgement]:
    """Only after an orderly end, since a kill may lose a result."""
    if any(each.how == "kill" for each in timeline.of(Left, before=seen)):
        return
    unended = called_once(timeline).intersection(seen.unended)
    for story in timeline.stories if unended else ():
        if story.ended in timeline.of(TurnEnded, before=seen) and story.is_left_alone:
            for end in (each for each in story.of(ToolEnded) if each.started.tool in unended):
                fault = f"{end.started.tool} had ended, and after a restart it is shown as open"
                yield broken(fault, end, seen)


def _news_of(run: ToolStarted, shown: list[CallShown], story: Story) -> list[CallShown]:
    """An earlier answer of the Turn may have had the very same call."""
    shown = [each for each in shown if each.tools == [run.tool]]
    calls = [each for each in story.of(Called, before=run) if each.tool == run.tool]
    asked_at = calls[-1].requested.number if calls else 0
    earlier = {each.call for each in shown if each.number < asked_at}
    return [each for each in shown if each.call not in earlier]


def _while_it_runs(
    run: ToolStarted, shown: list[CallShown], story: Story, timeline: Timeline
) -> Iterator[Judgement]:
    """A call that has been sent to the background has ended, once the model has its result."""
    ends = (
        event
        for event in story.of(Event, after=run)
        if isinstance(event, Stopped | Left | Sent | TurnEnded | Requested | Released | ToolEnded)
        or (isinstance(event, Answered) and not event.allow)
    )
    end = next((e for e in ends if not isinstance(e, ToolEnded) or e.started is run), None)
    if end is None or isinstance(end, Requested | TurnEnded) or not shown:
        return
    last = next((each for each in reversed(shown) if each.number < end.number), None)
    if end.at - max(run.at, last.at if last else 0) < _MOMENTS_TO_SHOW * timeline.moment_s:
        return
    if last and last.state in _OVER:
        yield broken(f"{run.tool} is shown as {last.state} while it runs", run, last)
    else:
        yield kept(run, shown[-1])


def _after_the_turn(last: CallShown, story: Story, ended: TurnEnded) -> Iterator[Judgement]:
    gone = {each.started for each in story.of(ToolEnded)}
    is_at_work = any(run.tool in last.tools and run not in gone for run in story.of(ToolStarted))
    if last.state not in _OVER and not is_at_work:
        what = ", ".join(last.tools) or "a call"
        fault = f"{what} is still shown as {last.state} after its Turn"
        yield broken(fault, ended, last)
    elif last.state in ("succeeded", "failed"):
        yield kept(last, ended)


@standing_check("SHOW-04", since=4)
def the_ending_comes_last(timeline: Timeline) -> Iterator[Judgement]:
    """After a Turn's ending the client gets no text, call or request of it."""
    mentions = _mentions_in(timeline)
    for story in timeline.stories_with_the_crowded:
        if story.is_crowded and not story.superseded_by:
            continue
        if (ended := story.ended) is None or ended.assumed:
            continue
        if late := next(_later_news_of(story, ended, timeline, mentions), None):
            what = {Shown: "text", Asked: "a permission request"}.get(type(late), "news of a call")
            how = "was stopped" if story.stop else "ended"
            yield broken(f"{what} came after the ending of a Turn that {how}", ended, late)
        elif timeline.until - ended.at > timeline.moment_s:
            gone = timeline.of(Left, after=ended)[:1]
            if all(each.at - ended.at > _MOMENTS_TO_SHOW * timeline.moment_s for each in gone):
                yield kept(ended)


def _later_news_of(
    story: Story, ended: TurnEnded, timeline: Timeline, mentions: _Mentions
) -> Iterator[Event]:
    """While nothing else goes on, all news is of that Turn. Later only what names it is."""
    gone = next(iter(timeline.of(Left, after=ended)), None)
    is_idle = all(each in timeline.refused for each in story.of(Sent)[1:])
    for event in timeline.of(Event, after=ended, before=gone) if is_idle else ():
        if isinstance(event, Sent | Steered | ModeSet | Requested | Answered | TurnBegan):
            break
        if isinstance(event, CallShown | Asked) or (
            isinstance(event, Shown) and event.text.strip()
        ):
            yield event
    tools = {call.tool for call in story.of(Called)}
    words = {word for each in story.of(Spoke) for word in SPOKEN_WORD.findall(each.text)}
    naming = {each for name in tools | words for each in mentions[ended.conversation, name]}
    for event in sorted(naming, key=lambda each: each.number):
        if event.number < ended.number or (gone and event.number > gone.number):
            continue
        if isinstance(event, Called):
            tools.discard(event.tool)
        elif isinstance(event, Shown) or tools.issuperset(event.tools):
            yield event


def _mentions_in(timeline: Timeline) -> _Mentions:
    """By conversation and by spoken word or tool, so that no Turn has to read all later ones."""
    mentions: _Mentions = defaultdict(list)
    for event in timeline.events:
        match event:
            case Shown(text=text, is_all=False):
                names: Sequence[str] = SPOKEN_WORD.findall(text)
            case Called(tool=tool):
                names = [tool]
            case CallShown() | Asked():
                names = event.tools
            case _:
                continue
        for name in names:
            mentions[event.conversation, name].append(event)
    return mentions
