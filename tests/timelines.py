"""Writes small timelines by hand, as the observer and the witness would record them."""

from turnproof import timeline as t
from turnproof.catalogue.loading import unchecked_catalogue
from turnproof.timeline.request import ModelMessage, ModelRequest, Part

CHECKS = {check.judge.__name__: check for check in unchecked_catalogue().checks}
STEP_S = 0.001


class Script:
    """Unless it is told otherwise, it keeps a true history. A moment is 1 s."""

    def __init__(self):
        self.events, self.now, self.conversation = [], 0.0, 1
        self.histories, self.turns, self.requests, self.names = {}, {}, {}, 0

    @property
    def history(self):
        return self.histories.setdefault(self.conversation, [])

    @property
    def latest(self):
        return self.requests[self.conversation]

    def add(self, event):
        self.now += STEP_S
        event.number, event.at = len(self.events) + 1, self.now
        event.conversation = self.conversation
        self.events.append(event)
        return event

    def wait(self, seconds):
        self.now += seconds

    def new_name(self, form):
        self.names += 1
        return form.format(self.names)

    def send(self):
        """A message that begins a Turn."""
        sent = self.add(t.Sent(message=self.new_name("msg{:04}")))
        self.turns[self.conversation] = self.add(t.TurnBegan(turn=sent.message)).turn
        self.history.append(said(sent.message))
        return sent

    def begin(self):
        self.send()
        return self.request()

    def request(self, history=None, *, model="large", **marks):
        history = list(self.history if history is None else history)
        request = ModelRequest(history, has_tools=True, streams=True, model=model)
        requested = t.Requested(
            request=request,
            messages=[each.parts[0].text for each in history if each.role == "user"],
            is_opening=history[-1].role == "user",
            **marks,
        )
        self.requests[self.conversation] = requested
        return self.add(requested)

    def reply(self, ending="answer", error=None, wait_s=None, *, to=None):
        if ending == "answer" and to is None:
            self.history.append(ModelMessage("assistant", [Part("text", "Done.")]))
        requested = to or self.latest
        return self.add(t.Replied(requested=requested, ending=ending, error=error, wait_s=wait_s))

    def call(self, tool=None, flaw=None):
        tool = tool or self.new_name("job{:03}")
        return self.add(t.Called(requested=self.latest, tool=tool, flaw=flaw)).tool

    def calls(self, count):
        tools = [self.call() for _ in range(count)]
        self.reply("calls")
        return tools

    def ask(self, *tools, calls=1):
        return self.add(t.Asked(shown=" ".join(tools) or "a command", calls=calls))

    def answer(self, asked, allow=True, always=False):
        answered = self.add(t.Answered(asked=asked, allow=allow, always=always))
        self.add(t.Withdrawn(asked=asked))
        return answered

    def allow(self, tool):
        return self.answer(self.ask(tool))

    def start(self, tool, **marks):
        return self.add(t.ToolStarted(tool=tool, **marks))

    def run(self, tool, **marks):
        """It runs to its end, and its result goes into the history."""
        started = self.start(tool, says=tool.replace("job", "outcome"), **marks)
        self.add(t.ToolEnded(started=started))
        self.history.extend(call_with_result(tool, started.says))
        return started

    def round(self):
        """One call is made, allowed and run."""
        [tool] = self.calls(1)
        self.allow(tool)
        return self.run(tool)

    def mid_tool(self, **marks):
        [tool] = self.calls(1)
        self.allow(tool)
        return self.start(tool, stays=True, **marks)

    def stop(self):
        return self.add(t.Stopped())

    def hang_up(self):
        return self.add(t.HungUp(requested=self.latest))

    def end(self, outcome="completed", **marks):
        return self.add(t.TurnEnded(turn=self.turns[self.conversation], outcome=outcome, **marks))

    def finish(self):
        self.reply()
        return self.end()

    def cancel(self):
        """A stop of a Turn that waits for the model, as it should go."""
        self.stop()
        self.hang_up()
        return self.end("cancelled")

    def timeline(self, watched_s=10):
        return t.Timeline(self.events, until=self.now + watched_s, call_limit_s=60)

    def faults(self, watched_s=10):
        """Each check that finds a break, with the rule that it charges."""
        timeline = self.timeline(watched_s)
        return {
            (name, each.rule or check.rules[0])
            for name, check in CHECKS.items()
            for each in check.judge(timeline)
            if each.fault is not None
        }

    def judge(self, name, watched_s=10):
        return list(CHECKS[name].judge(self.timeline(watched_s)))

    def proves(self, name):
        kept = [each for each in self.judge(name) if each.fault is None]
        return any(not any(event.assumed for event in each.events) for each in kept)


def said(message):
    return ModelMessage("user", [Part("text", message)])


def call_with_result(tool, output):
    return [
        ModelMessage("assistant", [Part("call", tool, id=tool)]),
        ModelMessage("tool", [Part("result", output, id=tool)]),
    ]
