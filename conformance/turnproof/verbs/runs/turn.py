"""The model's side of one Turn."""

from collections.abc import Sequence
from typing import Any, get_args

from turnproof.base.errors import check_word
from turnproof.timeline.request import ModelRequest
from turnproof.witness.driver import WitnessDriver
from turnproof.witness.exchange import Breakage, Exchange, Framing
from turnproof.witness.mcp import TOOL_NAME
from turnproof.witness.model_format import ModelError, ModelFormat, Spelling, as_json
from turnproof.witness.tools import Tool
from turnproof_reports.text import count


class Turn:
    """A Turn whose request the model is holding. Its methods are what the model does next."""

    def __init__(self, text: str, turn_id: str, exchange: Exchange, witness: WitnessDriver) -> None:
        self.text = text
        """The message that began it."""
        self.id = turn_id
        """The target's id for it."""
        self.waited_s = 0.0
        """From the end of the last answer to the request that `next_round` has taken."""
        self.exchange = exchange
        self._witness = witness

    @property
    def request(self) -> ModelRequest:
        """The request that is being answered."""
        return self.exchange.request

    @property
    def format(self) -> type[ModelFormat]:
        """The [model format](architecture.md#a-model-format) of that request."""
        return type(self.exchange.format)

    @property
    def is_dropped(self) -> bool:
        """Whether the target has closed that request's connection."""
        return self.exchange.closed

    def say(self, text: str) -> None:
        """Streams the text, and keeps the answer open."""
        self.exchange.say(text)
        self._note(f"stream {count(len(text), 'character')}", "and hold")

    def speak(self, more: Sequence[str] = ()) -> None:
        """Streams some text that the standing checks know again, with `more` in it, and holds."""
        self.exchange.speak(more)
        self._note("stream some text", "and hold")

    def fill_the_window(self) -> None:
        """This answer will report that the request took up 99% of the context window."""
        self.exchange.format.fills_the_window = True
        self._note("report a full context window")

    def think(self, text: str, *, is_whole: bool = True) -> str | None:
        """Streams reasoning, if the request is due any, and gives its signature."""
        if not self.request.wants_reasoning:
            return None
        self._note("stream reasoning", "and sign it" if is_whole else "and hold")
        return self.exchange.think(text, is_whole=is_whole)

    def wait_until_sent(self) -> None:
        """Waits until all that was said has been written to the target's connection."""
        self._witness.wait_for("the words to be sent", lambda: self.exchange.is_sent, due=True)

    def finish(self) -> None:
        """Ends the answer with no tool call, or with those that it has begun."""
        if all(part.kind != "call" for part in self.exchange.format.parts):
            self.exchange.say(" Done.")
        self.exchange.finish()
        self._note("finish the answer")

    def fail(self) -> None:
        """Answers with HTTP 400, or hangs up if it has begun to stream."""
        self.exchange.fail()
        self._note("fail")

    def call(self, *tools: Tool) -> None:
        """Ends the answer with a call for each tool. Their results get a plain answer."""
        self.exchange.finish([self._witness.call_of(tool) for tool in tools])
        self._note(f"call {', '.join(tool.name for tool in tools)}")

    def call_tool(self, name: str, arguments: dict[str, Any] | str, *then: Tool) -> None:
        """Ends the answer with a call of any tool, and `then` those. A string goes as it is."""
        self.exchange.call(
            [(name, arguments if isinstance(arguments, str) else as_json(arguments))]
        )
        self.exchange.finish([self._witness.call_of(tool) for tool in then])
        self._note(f"call the tool {name}")

    def call_line(self, line: str, *more: str) -> None:
        """Ends the answer with a shell call of each line, such as a chain of tools' commands."""
        self._witness.need_a_command_line()
        self.exchange.finish([line, *more])
        self._note("call the shell", ", and ".join([line, *more]))

    @property
    def mcp_tool(self) -> str | None:
        """The name under which the request offers the tool of the witness's MCP server."""
        return next((name for name in self.request.tools if TOOL_NAME in name), None)

    def call_mcp(self, *jobs: Tool) -> None:
        """Ends the answer with a call of that tool for each job."""
        self.exchange.call([(str(self.mcp_tool), as_json({"job": job.name})) for job in jobs])
        self.exchange.finish()
        self._note(f"call the MCP server for {', '.join(job.name for job in jobs)}")

    def begin_call(self, tool: Tool, *, is_whole: bool = False, lacking: int = 2) -> None:
        """Streams a shell call, and holds. Unless it `is_whole`, it is `lacking` its JSON's end."""
        if is_whole:
            self.exchange.call([self._witness.call_of(tool)])
        else:
            self.exchange.begin_call(*self._witness.call_of(tool), lacking)
        self._note(f"stream {'a' if is_whole else 'most of a'} call of {tool.name}", "and hold")

    def add_to_call(self, text: str) -> None:
        """Streams that text as more of the arguments of the call that was begun, and holds."""
        self.exchange.add_to_call(text)
        self._note(f"stream {text} in the call", "and hold")

    def answer_nothing(self) -> None:
        """Ends the answer in good order, with nothing more in it."""
        self.exchange.finish()
        self._note("end the answer with no word")

    def reach_the_length_limit(self) -> None:
        """Ends the answer where it stands, as the limit on its tokens would."""
        self.exchange.end("length")
        self._note("end the answer at its length limit")

    def refuse(
        self, error: ModelError, *, wait_s: int | None = None, spelling: Spelling = "seconds"
    ) -> str:
        """Sends the provider's error, with `wait_s` if it can name one. Gives a word of it."""
        check_word("error", error, get_args(ModelError))
        check_word("spelling", spelling, get_args(Spelling))
        word, self.exchange.format.spelling = f"witness-{error}", spelling
        wait_s = self.exchange.refuse(error, f"({word})", wait_s)
        hint = "" if wait_s is None else f", retry after {wait_s} s"
        self._note("refuse the request", f"{self.exchange.ending}{hint}")
        return word

    def break_off(self, how: Breakage) -> None:
        """Ends it with no closing event, by a `drop`, `early-end`, `error-event` or `garbled`."""
        self.exchange.break_off(check_word("way to break off", how, get_args(Breakage)))
        self._note("break off", str(self.exchange.ending))

    def frame(self, how: Framing) -> None:
        """Has the stream come as `bytes` or `letters`, with `comments` or `crlf`, or `at-once`."""
        self.exchange.framing = check_word("framing", how, get_args(Framing))
        if how == "one-event" or how == "nulls" or how == "gateway":
            self.exchange.format.dialect = how
        self._note("frame the stream", how)

    def wait_until_disconnected(self) -> None:
        """Waits until the target has closed its connection to the model."""
        self._witness.wait_for(
            "the model connection to close", lambda: self.exchange.closed, due=True
        )

    def _note(self, what: str, seen: str = "done") -> None:
        self._witness.note(f"model: {what}", seen)
