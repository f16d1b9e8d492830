"""The witness as a journey uses it. All that it does and sees is a step on record.

A target's own account of a Turn may be wrong. So the harness plays the model, the agent and the
tools itself, and judges by what reaches them. Each message and each tool has a name of its own,
such as msg0001 or job001, by which it is known wherever it turns up.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from msgspec.structs import replace as replace_field

from turnproof.base.errors import Inconclusive, NoSuchThing, check_word, did_you_mean
from turnproof.session.session import Session
from turnproof.timeline.events import MARKER, Released
from turnproof.wire.messages import McpAddress, Message, OwnTool, ShellTool, Witness, verb_of
from turnproof.witness.agents import Point
from turnproof.witness.exchange import Exchange
from turnproof.witness.mcp import TOOL_NAME
from turnproof.witness.model import ModelAddress
from turnproof.witness.model_format import as_json
from turnproof.witness.record import received, remarks
from turnproof.witness.service import Service, typed
from turnproof.witness.stand_ins import StandIns
from turnproof.witness.tools import LEAVING, MANNERS, STAYING, Manner, Tool
from turnproof_reports.text import count as counted

AgentFault = Literal["fails to start", "opens no conversation"]
# A runtime may fall back on a new conversation when it cannot reload one, so both are refused.
_FAULTS = {"fails to start": ("start",), "opens no conversation": ("load", "new")}


def marker_of(text: str) -> str:
    return str(MARKER.findall(text)[-1])


class WitnessDriver:
    """Plays the model, the agent and the tools, and sees what the target does with them."""

    def __init__(self, session: Session) -> None:
        address, self._recording = session.start.shared(ModelAddress), session.start.recording
        self._stand_ins = StandIns(session.identity.gated_tool, session.news, address)
        session.start.at_its_end.callback(self._stand_ins.close)
        self.agents, self.tool_program = self._stand_ins.agents, self._stand_ins.tools.program
        self.model = self._stand_ins.model
        self.address = Witness(agent=tuple(self.agents.command), model=self.model.url)
        self._recorder, self._waiter = session.recorder, session.waiter
        self.has_a_shell = bool(session.identity.shell_tool or not session.identity.probe_tool)
        self._is_gated, self._has_denied = True, False
        self._folder = session.storage.root
        self._has_its_own_agent = session.identity.gated_tool is not None
        self._identity, self._news = session.adapter.connection().identity, session.news
        self.own_tool = session.identity.own_tools.get(session.opening.store)
        """The target's own tool that `tool` makes calls of, if the case has one."""
        self.service = session.start.shared(Service) if session.identity.own_tools else None
        if self.service is not None:
            self.address = replace_field(self.address, service=self.service.url)
            self.model.before_a_request = self.service.count

    def message(self) -> str:
        """The text of a new message. The model knows it by the marker in it, such as msg0001."""
        return f"Handle {self.model.new_marker()}"

    def tool(
        self, manner: Manner = "quick", *, word: str | None = None, prints: Sequence[bytes] = ()
    ) -> Tool:
        """A new command, not yet run, with any `word` in its middle. It behaves in that manner."""
        if check_word("manner", manner, MANNERS) in (*STAYING, *LEAVING) and manner != "polite":
            self._need_a_shell()
        if self.own_tool is not None:
            return self.own_call(self.own_tool, manner)
        tool = self._stand_ins.tools.new(manner)
        tool.prints, tool.is_a_process = tuple(prints), self.has_a_shell
        tool.is_gated = self._is_gated
        if not tool.is_a_process:
            tool.words = (self._stand_ins.probes.url_of(tool.name, word),)
        elif word is not None:  # Python ignores an -X option that it does not know
            tool.words = (tool.words[0], "-X", word, *tool.words[1:])
        return tool

    def own_call(self, declared: OwnTool, manner: Manner = "quick") -> Tool:
        """A new call of one of the target's own tools. The service behaves in that manner."""
        assert self.service is not None
        if declared.count and manner != "quick":
            raise NoSuchThing(f"{declared.name} has no service, which could hold it or fail it.")
        tool = self.service.new_call(declared, manner, self._news)
        self._stand_ins.tools.by_name[tool.name] = tool
        return tool

    def call_of(self, tool: Tool) -> tuple[str, str]:
        """The name and the arguments with which the model calls it."""
        if tool.declared is None:
            shell = self.model.tool or ShellTool()
            return shell.name, as_json(shell.arguments(tool.command))
        name, offered = tool.declared.name, self.model.offered
        if name not in offered:
            raise Inconclusive(
                f"The target does not offer the model a tool named {name}.",
                f"{did_you_mean(name, offered)}It offers: {', '.join(offered) or 'nothing'}.",
            )
        return name, as_json(typed(tool.arguments, offered[name], tool.name.removeprefix("job")))

    def let_begun_calls_finish(self) -> None:
        """After a stop. The target first gets a moment in which it might drop such a call."""
        tools = self._stand_ins.tools.by_name.values()
        held = [t for t in tools if t.finishes and t.stays and not t.is_released]
        held = [t for t in held if self._recording.owners[t.name] == self._recording.conversation]
        self._waiter.for_a_moment(lambda: all(t.has_ended or not t.runs for t in held), 0.5)
        for tool in (each for each in held if not each.has_ended):
            self.release(tool)

    def same_call_as(self, tool: Tool, manner: Manner = "quick") -> Tool:
        """The very same command as a new tool, which has not run and may behave otherwise."""
        again = replace(tool, manner=manner, processes=[], prints=(), extras=())
        again.is_released = False
        self._stand_ins.tools.by_name[tool.name] = again
        if self.service is not None and tool.declared:
            self.service.call_again(again)
        return again

    def use_the_clients_probe(self, probe: ShellTool) -> None:
        """From now on the model calls that tool, which the client runs unasked."""
        self.model.tool, self.has_a_shell, self._is_gated = probe, False, False
        self.own_tool = None

    def program(self) -> Tool:
        """A quick tool that is a program of its own, in the case's folder."""
        self._need_a_shell()
        (tool := self.tool()).become_a_program(self._folder)
        return tool

    def job(self, manner: Literal["quick", "polite"] = "quick") -> Tool:
        """A job for the witness's MCP server. A polite one is held until it is cancelled."""
        tool = self._stand_ins.tools.new(manner)
        tool.words, tool.is_a_process = (tool.name,), False
        return tool

    def mcp_server(self, transport: Literal["stdio", "http"]) -> McpAddress:
        """The witness's MCP server, as `open` names it."""
        server = self._stand_ins.mcp
        if transport == "http":
            return McpAddress(name="witness", url=server.url)
        return McpAddress(name="witness", command=server.command)

    def need_a_command_line(self) -> None:
        """The case does not apply to a tool of the target's own, which takes only its arguments."""
        if self.own_tool is not None:
            raise NoSuchThing(f"{self.own_tool.name} takes no command.")

    def _need_a_shell(self) -> None:
        if not self.has_a_shell:
            raise NoSuchThing("The target's tool is a function, and starts no process.")

    def _need_our_agent(self) -> None:
        if self._has_its_own_agent:
            raise NoSuchThing("The target is an agent itself, and does not drive the witness's.")

    def ask_together(self) -> None:
        """From now on the witness's agent asks about all of an answer's calls at once."""
        self.agents.asks_together = True

    def answer_at_once(self, text: str) -> None:
        """Has the model answer that message without waiting for the journey."""
        self.model.answers_at_once.add(marker_of(text))

    def say_a_word(self) -> bool:
        """Has the model stream a word on each request that is open, and gives whether any is."""
        held = [exchange for exchange in self.model.exchanges if not exchange.closed]
        for exchange in held:
            exchange.say(" Well.")
        return bool(held)

    def request_for(self, text: str) -> Exchange | None:
        """The model request that the message has led to so far, if any."""
        return self.model.request_for(marker_of(text))

    def has_heard(self, text: str) -> bool:
        """Whether any model request has had the message, be it alone or with others."""
        return self.model.times_heard(marker_of(text)) > 0

    def times_heard(self, text: str) -> int:
        """How often the message was sent to the model, or to the witness's agent if more."""
        marker = marker_of(text)
        times = max(self.model.times_heard(marker), "".join(self.agents.heard).count(marker))
        self.note(f"witness: count {marker}", counted(times, "time"))
        return times

    def heard(self) -> list[str]:
        """Every prompt that the witness's agent was given."""
        self._need_our_agent()
        self.note("witness: the agent's prompts", self._recorder.wording.value(self.agents.heard))
        return list(self.agents.heard)

    def history(self) -> str:
        """All that the person says in the model's latest request with tools."""
        rounds = [each.request for each in self.model.requests if not each.is_side_request]
        return rounds[-1].said_by("user") if rounds else ""

    def runs_of(self, tool: Tool) -> int:
        """How often the tool has been started."""
        self.note(f"witness: count {tool.name}", counted(tool.runs, "run"))
        return tool.runs

    def all_runs(self) -> dict[str, int]:
        """Says how often each tool has been started, leaving out those that never were."""
        runs = {name: t.runs for name, t in self._stand_ins.tools.by_name.items() if t.runs}
        self.note("witness: count every tool", self._recorder.wording.value(runs))
        return runs

    @property
    def is_in_use(self) -> bool:
        """Whether a tool is at work, or a model request is open with no end to its answer."""
        tools = self._stand_ins.tools.by_name.values()
        is_at_work = any(tool.runs and not tool.has_ended for tool in tools)
        return is_at_work or not all(each.closed or each.ending for each in self.model.requests)

    def let_it_succeed(self, tool: Tool, *roles: str) -> None:
        """Has a tool that stays exit with status 0, or only its processes with these roles."""
        self._recording.add(Released(tool=tool.name), about=tool.name)
        for process in tool.processes:
            if not roles or process.role in roles:
                process.succeed()
        self.note(f"witness: let {tool.name} exit with status 0", "done")

    def release(self, tool: Tool) -> None:
        """As `let_it_succeed`, and also whenever it is started from now on."""
        tool.is_released = True
        self.let_it_succeed(tool)

    def survivors(self, tool: Tool) -> list[str]:
        """Calls the tool's processes, and gives those that answer. See `Tool.roles`."""
        if not tool.is_a_process:
            self._waiter.for_a_moment(lambda: tool.has_ended)
            working = [call.role for call in tool.processes if not call.gone]
            self.note(f"witness: look at {tool.name}", "still at work" if working else "over")
            return working
        asked = [(process, process.answers) for process in tool.processes]
        for process, _ in asked:
            assert process.ask_if_alive is not None
            process.ask_if_alive()
        self._waiter.until(lambda: all(p.gone or p.answers > n for p, n in asked), due=True)
        alive = [p.role for p, before in asked if not p.gone or p.answers > before]
        self.note(f"witness: call the processes of {tool.name}", f"{len(alive)} still there")
        return alive

    def expect_gone(self, what: str, tool: Tool, *roles: str) -> None:
        """Checks that its processes, or those with these roles, are gone. It times any delay."""
        since = time.monotonic()
        if not (alive := [r for r in self.survivors(tool) if not roles or r in roles]):
            self._recorder.held(what)
            return
        left = [process for process in tool.processes if process.role in alive]
        names = " and ".join(f"the {role}" for role in alive)
        if self._waiter.until(lambda: all(process.gone for process in left), due=True):
            late_s = round(max(max(process.gone_at or 0 for process in left) - since, 0.01), 2)
            got = f"{names} ended {late_s:.2g} s late"
        else:
            self._recorder.has_waited_in_vain = True
            late_s, got = None, f"{names} never ended, in {time.monotonic() - since:.0f} s"
        self.note(f"witness: watch {tool.name}", got)
        raise self._recorder.broken(what, "nothing left at work", got, late_s=late_s)

    def wait_for(self, what: str, condition: Callable[[], object], *, due: bool = False) -> None:
        """Waits until the condition holds, less long if it is `due`. In a rule it is a check."""
        miss = self._waiter.wait(condition, due=due)
        self.note(f"witness: wait for {what}", "not seen" if miss else "seen")
        self._waiter.judge(what, miss)

    @contextmanager
    def holding_the_agent(self, point: Point) -> Iterator[None]:
        """Within the block the witness's agent pauses at its `start`, or at a `cancel`."""
        self._need_our_agent()
        self.agents.hold(point)
        self.note(f"witness: hold the agent at its {point}", "set")
        yield
        self.agents.release(point)
        self.note("witness: let the agent go on", "done")

    def wait_for_the_agent_at(self, point: Point) -> None:
        """Waits until the agent has paused there."""
        self.wait_for(f"the agent at its {point}", lambda: self.agents.is_held(point))

    @contextmanager
    def agent_that(self, fault: AgentFault) -> Iterator[None]:
        """Within the block the witness's agent has that fault, and the target must meet it."""
        self._need_our_agent()
        self.agents.refused, self.agents.refusals = _FAULTS[fault], 0
        self.note(f"witness: the agent {fault}", "set")
        yield
        self.agents.refused = ()
        if not self.agents.refusals:
            raise Inconclusive(
                f"The case needs an agent that {fault}, and the target never tried it.",
                "Have the target drive `witness.agent` from `open`.",
            )

    def crash_the_agent(self) -> None:
        """Has the witness's agent exit at once."""
        self._need_our_agent()
        if not self.agents.heard:
            raise Inconclusive(
                "The target does not drive the witness's agent.", "Use `witness.agent` from `open`."
            )
        self.agents.crash()
        self.note("witness: the agent dies", "done")

    def note(self, what: str, seen: str) -> None:
        """Adds a step to the case's trace."""
        self._recorder.note(what, seen)

    def last_words(self) -> str | None:
        """The harness calls it. If no call of an own tool has run, its result may say why."""
        calls = [tool for tool in self._stand_ins.tools.by_name.values() if tool.declared]
        if self.service is None or self._has_denied or any(tool.processes for tool in calls):
            return None
        told = ((t, each.request.result_of(t.name)) for t in calls for each in self.model.requests)
        if (found := next(((t, result) for t, result in told if result), None)) is None:
            return None
        words = f"{found[0].name} never ran. Your app answered the model: {found[1].text:.400}"
        if strays := self.service.unclaimed:
            return f"{words}. The service got {strays[-1]}, which lacks the call's {{{{n}}}}."
        return words

    def on_request(self, request: Message) -> None:
        """The harness calls it. What has run by now must be on record before the person acts."""
        self._has_denied |= getattr(request, "allow", True) is False
        if self.service is not None and verb_of(type(request)).method != "read_run":
            self.service.count()
            self.service.check_the_counts()

    def finish(self) -> None:
        """The harness calls it once, to put the model's requests in the evidence."""
        recorder, identity = self._recorder, self._identity
        declared = [*identity.own_tools.values(), identity.client_tool, identity.subagent_tool]
        names = {each.name for each in (*declared, identity.gated_tool) if each}
        offered = [name for name in self.model.offered if TOOL_NAME not in name]
        recorder.untested_tools = sorted({*offered} - names) if self._has_its_own_agent else []
        recorder.requests = received(self.model)
        recorder.remark = " ".join(filter(None, [recorder.remark, *remarks(self.model)])) or None
        if self.service is not None:
            self.service.count()
            self.service.check_the_counts()
