"""The witness as a journey uses it. All that it does and sees is a step on record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Literal

from turnproof.errors import Inconclusive
from turnproof.journey.recorder import Recorder
from turnproof.journey.waiting import Waiter
from turnproof.witness import Witness
from turnproof.witness.agents import Point
from turnproof.witness.listener import hang_up
from turnproof.witness.model import CUE, Exchange
from turnproof.witness.tools import Manner, Tool
from turnproof_reports.text import count as counted

AgentFault = Literal["fails to start", "opens no conversation"]
# A runtime may fall back on a new conversation when it cannot reload one, so both are refused.
_FAULTS = {"fails to start": ("start",), "opens no conversation": ("load", "new")}


def cue_of(text: str) -> str:
    return str(CUE.findall(text)[-1])


class Witnessing:
    def __init__(self, witness: Witness, recorder: Recorder, waiter: Waiter) -> None:
        self.agents = witness.agents
        self._witness = witness
        self._recorder = recorder
        self._waiter = waiter
        self._numbers = count(1)

    def message(self) -> str:
        """A new one, which the model will know by its cue."""
        return f"Handle msg{next(self._numbers):04}"

    def tool(self, manner: Manner = "quick") -> Tool:
        return self._witness.tools.new(manner)

    def answer_at_once(self, text: str) -> None:
        self._witness.model.answers_at_once.add(cue_of(text))

    def request_for(self, text: str) -> Exchange | None:
        return self._witness.model.request_for(cue_of(text))

    def times_heard(self, text: str) -> int:
        """By the model, or by the witness's agent if that has had it more often."""
        cue = cue_of(text)
        times = max(self._witness.model.times_heard(cue), "".join(self.agents.heard).count(cue))
        self.note(f"witness: count {cue}", counted(times, "time"))
        return times

    def heard(self) -> list[str]:
        """Every prompt that the witness's agent was given."""
        self.note("witness: the agent's prompts", self._recorder.wording.value(self.agents.heard))
        return list(self.agents.heard)

    def runs_of(self, tool: Tool) -> int:
        self.note(f"witness: count {tool.name}", counted(tool.runs, "run"))
        return tool.runs

    def let_it_succeed(self, tool: Tool) -> None:
        for process in tool.processes:
            hang_up(process.connection)
        self.note(f"witness: let {tool.name} exit with status 0", "done")

    def survivors(self, tool: Tool) -> list[str]:
        """The tool's processes that are still there at this moment."""
        asked = [(process, process.answers) for process in tool.processes]
        for process, _ in asked:
            process.ask_if_alive()
        self._waiter.until(lambda: all(p.gone or p.answers > n for p, n in asked), due=True)
        alive = [p.role for p, before in asked if not p.gone or p.answers > before]
        self.note(f"witness: call the processes of {tool.name}", f"{len(alive)} still there")
        return alive

    def sees(self, what: str, condition: Callable[[], object], *, due: bool = False) -> None:
        came = self._waiter.until(condition, due=due)
        self.note(f"witness: wait for {what}", "seen" if came else "not seen")
        self._waiter.judge(what, came, due=due)

    @contextmanager
    def holding_the_agent(self, point: Point) -> Iterator[None]:
        self.agents.hold(point)
        self.note(f"witness: hold the agent at its {point}", "set")
        yield
        self.agents.release(point)
        self.note("witness: let the agent go on", "done")

    def sees_the_agent_held(self, point: Point) -> None:
        self.sees(f"the agent at its {point}", lambda: self.agents.is_held(point))

    @contextmanager
    def agent_that(self, fault: AgentFault) -> Iterator[None]:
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
        if not self.agents.heard:
            raise Inconclusive(
                "The target does not drive the witness's agent.", "Use `witness.agent` from `open`."
            )
        self.agents.crash()
        self.note("witness: the agent dies", "done")

    def note(self, what: str, seen: str) -> None:
        self._recorder.note(what, seen)


class Turn:
    """A Turn whose request the model is holding."""

    def __init__(self, text: str, turn_id: str, exchange: Exchange, witnessing: Witnessing) -> None:
        self.text = text
        self.id = turn_id
        self._exchange = exchange
        self._witnessing = witnessing

    def say(self, text: str) -> None:
        self._exchange.say(text)
        self._witnessing.note(f"model: stream {counted(len(text), 'character')}", "and hold")

    def sees_its_words_sent(self) -> None:
        self._witnessing.sees("the words to be sent", lambda: self._exchange.is_sent, due=True)

    def finish(self) -> None:
        self._exchange.say(" Done.")
        self._exchange.finish()
        self._witnessing.note("model: finish the answer", "done")

    def fail(self) -> None:
        self._exchange.fail()
        self._witnessing.note("model: fail", "done")

    def call(self, *tools: Tool) -> None:
        """The model's answer. It ends the Turn when it has had the results."""
        self._exchange.finish([tool.command for tool in tools])
        self._witnessing.note(f"model: call {', '.join(tool.name for tool in tools)}", "done")

    def sees_its_connection_closed(self) -> None:
        self._witnessing.sees(
            "the model connection to close", lambda: self._exchange.closed, due=True
        )
