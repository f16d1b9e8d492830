"""Writes a timeline as a test for the fixture `agent`, which brings the same things about."""

import json
from collections.abc import Iterator, Sequence

from turnproof import timeline as t
from turnproof.timeline.own_calls import OWN_CALL
from turnproof.timeline.view import is_a_round
from turnproof_reports.evidence import Break

_DOES = {"quick": "", "polite": "holds", "failing": "fails"}
_OF_A_FUNCTION = dict.fromkeys(("exits-with-3", "complains", "crashes"), "loses-its-answer")
_BAD_ENDINGS = {"length": "length-limit", "empty": "empty-answer"}
_BAD_CALLS = {"malformed": "not-json", "unknown": "unknown-tool"}
_END_A_TURN = ("say()", "stop()", "restart()", "restart(kill=False)", "leave()")
_LONGEST_PAUSE_THAT_IS_NONE_S = 0.8


def as_test(timeline: t.Timeline, broken: Break, *, is_standing: bool) -> str | None:
    """Up to the latest event that shows the fault. With no standing check, the user asserts it."""
    shows_it = [each.number for each in broken.failure.events] if is_standing else []
    events = [each for each in timeline.events if not shows_it or each.number <= max(shows_it)]
    if not any(isinstance(each, t.Sent) for each in events) or timeline.of(t.Steered):
        return None
    lines, failure = _Writer(timeline).lines_for(events), broken.failure
    what = " ".join(f"{broken.rule}: {failure.check or failure.expected}".split())
    if not is_standing:
        lines += ["# No standing check sees this, so put an assert of your own here."]
        lines += [f"raise NotImplementedError({what!r})"]
    head = [f"def test_{broken.rule.lower().replace('-', '_')}(agent):", f"    # {what}"]
    return "\n".join([*head, *(f"    {line}" for line in lines), ""])


class _Writer:
    def __init__(self, timeline: t.Timeline) -> None:
        self._timeline = timeline
        self._lines: list[str] = []
        self._variables: dict[str, str] = {}
        self._made = 0
        self._conversations: list[int] = []
        self._present = 0
        self._unsent: list[t.Spoke | t.Called] = []
        """What the model has begun, which may turn out to be its whole answer."""
        self._waits: dict[object, str] = {}
        """What has come about by itself since the last line, if the next should depend on it."""
        self._last: t.Event | None = None

    def lines_for(self, events: Sequence[t.Event]) -> list[str]:
        for event in events:
            self._take(event)
            self._last = event
        self._send_what_was_begun()
        self._lines += self._waits.values()
        return self._lines

    def _take(self, event: t.Event) -> None:
        match event:
            case t.Requested() if is_a_round(event):
                self._waits = {"turn": "agent.model.request()"}
            case t.Spoke(requested=own) | t.Called(requested=own) if is_a_round(own):
                self._unsent.append(event)
            case t.Replied(requested=own) if is_a_round(own):
                self._write(event, *self._answer(event))
            case t.Asked(tools=[tool, *_]) if tool in self._variables:
                self._waits[event] = f"{self._variables[tool]}.wait_until_asked()"
            case t.ToolStarted(tool=tool) if tool in self._variables:
                state = "running" if event.stays else "done"
                self._waits[tool] = f"{self._variables[tool]}.wait_until_{state}()"
            case t.Released(tool=tool) if tool in self._variables and self._is_at_work(event):
                self._write(event, *self._waits.values(), f"{self._variables[tool]}.finish()")
            case t.TurnEnded() | t.GaveUp() if not "".join(self._lines[-1:]).endswith(_END_A_TURN):
                self._waits = {"turn": "agent.outcome()"}
            case t.Answered(asked=t.Asked() as asked):
                self._waits.pop(asked, None)
                known = [self._variables[tool] for tool in asked.tools if tool in self._variables]
                self._act(event, _answer_of(event, known or [*self._variables.values()][-1:]))
            case t.Left(how="kill" | "close") if (
                isinstance(self._last, t.Left) and self._last.how != "leave"
            ):
                pass  # it is on record once for each conversation
            case t.Sent() | t.Stopped() | t.Left() | t.ModeSet():
                if (
                    isinstance(event, t.Stopped)
                    and not self._waits
                    and self._lines[-1:] == ["agent.send()"]
                ):
                    self._lines[-1] = "agent.send(wait=False)"
                self._act(event, _line_for(event))

    def _act(self, event: t.Event, line: str) -> None:
        self._send_what_was_begun()
        is_implied = self._lines[-1:] == ["agent.send()"]
        self._write(event, *(() if is_implied else self._waits.values()), line)

    def _write(self, event: t.Event, *lines: str) -> None:
        if event.conversation not in self._conversations:
            self._conversations.append(event.conversation)
        place = self._conversations.index(event.conversation)
        is_a_restart = isinstance(event, t.Left) and event.how != "leave"
        if place != self._present and not is_a_restart:
            self._lines.append(f"agent.switch({place + 1})")
        pause_s = event.at - self._last.at if self._last else 0
        *waits, last = lines
        pause = [f"agent.wait({pause_s:.1f})"] if pause_s > _LONGEST_PAUSE_THAT_IS_NONE_S else []
        self._lines += [*waits, *([] if is_a_restart else pause), last]
        self._present, self._waits = 0 if is_a_restart else place, {}

    def _answer(self, reply: t.Replied) -> Iterator[str]:
        calls = [each for each in self._unsent if isinstance(each, t.Called)]
        if reply.ending not in ("answer", "calls"):
            self._send_what_was_begun()
            wait = f", wait_s={reply.wait_s:g}" if reply.wait_s else ""
            error = _BAD_ENDINGS.get(reply.ending) or str(reply.error)
            yield f"agent.model.fail({_quoted(error.replace('invalid-', 'bad-'))}{wait})"
            return
        self._unsent = []
        if reply.ending == "answer":
            yield "agent.model.say()"
        elif bad := next((each for each in calls if each.flaw in _BAD_CALLS), None):
            how = _quoted(_BAD_CALLS[str(bad.flaw)])
            yield f"agent.model.call_badly({self._variable(bad)}, {how})"
        else:
            begun = {
                e.tool
                for e in self._timeline.of(t.Called)
                if e.requested is reply.requested and e.flaw
            }
            names = [self._variable(each) for each in calls if each.tool not in begun]
            yield f"agent.model.call({', '.join(names)})"

    def _send_what_was_begun(self) -> None:
        unsent, self._unsent = self._unsent, []
        for each in unsent:
            if isinstance(each, t.Spoke):
                self._write(each, "agent.model.stream()")
            else:
                whole = "" if each.flaw else ", whole=True"
                self._write(each, f"agent.model.begin_call({self._variable(each)}{whole})")

    def _variable(self, call: t.Called) -> str:
        """It is declared on a line of its own, with what its run will do."""
        runs = self._timeline.of(t.ToolStarted, after=call)
        run = next((each for each in runs if each.tool == call.tool), None)
        names = _DOES | (_OF_A_FUNCTION if run and run.role == "call" else {})
        does = names.get(run.manner, run.manner) if run else ""
        own = call.function if OWN_CALL.fullmatch(call.tool) and call.flaw != "unknown" else ""
        self._made += 1
        if earlier := self._variables.get(call.tool):
            made = f"{earlier}.again({_quoted(does)})"
        else:
            more = run.prints.removeprefix(run.says or "").strip() if run and run.says else ""
            words = [_quoted(own), _quoted(does), more and f"prints={more!r}"]
            made = f"agent.tool({', '.join(filter(None, words))})"
        self._variables[call.tool] = name = f"call{self._made}"
        self._lines.append(f"{name} = {made}")
        return name

    def _is_at_work(self, released: t.Released) -> bool:
        runs = [
            e for e in self._timeline.of(t.ToolStarted, before=released) if e.tool == released.tool
        ]
        ended = [each.started for each in self._timeline.of(t.ToolEnded, before=released)]
        is_by_a_stop = any(run.finishes for run in runs) and self._lines[-1] == "agent.stop()"
        return any(run not in ended for run in runs) and not is_by_a_stop


def _quoted(word: str) -> str:
    return json.dumps(word) if word else ""


def _answer_of(answer: t.Answered, calls: list[str]) -> str:
    words = [*calls, *(["always=True"] if answer.always else [])]
    return f"agent.{'allow' if answer.allow else 'deny'}({', '.join(words)})"


def _line_for(act: t.Event) -> str:
    match act:
        case t.LinkLost(resends=resends):
            return f"agent.lose_connection(resend={resends})"
        case t.Left(how=how):
            return {"leave": "agent.leave()", "kill": "agent.restart()"}.get(
                how, "agent.restart(kill=False)"
            )
        case t.ModeSet(mode=mode):
            return f'agent.set_mode("{mode}")'
    return "agent.stop()" if isinstance(act, t.Stopped) else "agent.send()"
