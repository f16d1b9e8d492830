"""Writes small timelines by hand, as the observer and the witness would record them."""

from turnproof import timeline as t
from turnproof.catalogue.loading import unchecked_catalogue
from turnproof.timeline.request import ModelMessage, ModelRequest, Part

CHECKS = {check.judge.__name__: check for check in unchecked_catalogue().checks}
STEP_S = 0.001
TOKENS, FULL_WINDOW = (100, 10), (190_000, 10)


class Script:
    """Unless it is told otherwise, it keeps a true history. A moment is 1 s."""

    def __init__(self):
        self.events, self.now, self.conversation = [], 0.0, 1
        self.histories, self.turns, self.requests, self.names = {}, {}, {}, 0
        self.usage = {}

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
        self.usage[self.conversation] = (0, 0)
        return sent

    def interject(self):
        """A message during a Turn, of which the target has said nothing yet."""
        return self.add(t.Sent(message=self.new_name("msg{:04}")))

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

    def reply(self, ending="answer", error=None, wait_s=None, *, to=None, tokens=TOKENS):
        if ending == "answer" and to is None:
            self.history.append(ModelMessage("assistant", [Part("text", "Done.")]))
        reply = t.Replied(requested=to or self.latest, ending=ending, error=error, wait_s=wait_s)
        if error is None:
            reply.tokens, reply.reports_usage = tokens, True
            read, written = self.usage.get(self.conversation, (0, 0))
            self.usage[self.conversation] = (read + tokens[0], written + tokens[1])
        return self.add(reply)

    def speak(self, *, is_shown=True):
        """The model says some text, which goes into the history."""
        text = self.new_name("word{:04} la la. ")
        self.add(t.Spoke(requested=self.latest, text=text))
        self.history.append(ModelMessage("assistant", [Part("text", text)]))
        if is_shown:
            self.show(text)
        return text

    def show(self, text, **marks):
        return self.add(t.Shown(text=text, **marks))

    def show_call(self, tool, state):
        return self.add(t.CallShown(call=f"id-{tool}", tools=[tool], state=state))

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

    def run(self, tool, told="{}", prints="{}", **marks):
        """It runs to its end, and its result goes into the history. `{}` stands for its word."""
        word = tool.replace("job", "outcome")
        started = self.start(tool, says=word, prints=prints.format(word), **marks)
        self.add(t.ToolEnded(started=started))
        self.tell(tool, told.format(word))
        return started

    def tell(self, tool, output):
        self.history.extend(call_with_result(tool, output))

    def forget(self):
        """The history loses all but the person's messages."""
        self.history[:] = [each for each in self.history if each.role == "user"]

    def round(self, **marks):
        """One call is made, allowed and run."""
        [tool] = self.calls(1)
        self.allow(tool)
        return self.run(tool, **marks)

    def client_round(self, **marks):
        """One call is made, and the client runs it."""
        [tool] = self.calls(1)
        self.show_call(tool, "handed-over")
        return self.run(tool, program=None, **marks)

    def mid_tool(self, **marks):
        [tool] = self.calls(1)
        self.allow(tool)
        return self.start(tool, stays=True, **marks)

    def stop(self):
        return self.add(t.Stopped())

    def stop_in_a_tool(self, told="It was stopped."):
        run = self.mid_tool()
        self.stop(), self.add(t.ToolEnded(started=run)), self.end("cancelled")
        if told is not None:
            self.tell(run.tool, told)
        return run

    def kill(self):
        return self.add(t.Left(how="kill"))

    def leave(self):
        """The client goes, and takes its Turn for stopped."""
        self.add(t.Left(how="leave")), self.end("cancelled", assumed=True)

    def reopen(self, *messages, is_running=False, **marks):
        return self.add(t.Reopened(messages=messages, is_running=is_running, **marks))

    def give_up(self, after_s=60, responds=True):
        self.wait(after_s)
        return self.add(t.GaveUp(cause="Nothing came.", responds=responds))

    def hang_up(self):
        return self.add(t.HungUp(requested=self.latest))

    def end(self, outcome="completed", **marks):
        marks.setdefault("tokens", self.usage.get(self.conversation))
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

    def fault(self, name):
        """The sentence of the one break that the check finds."""
        [fault] = [each.fault for each in self.judge(name) if each.fault]
        return fault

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
