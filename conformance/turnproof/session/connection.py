"""The harness's side of the protocol: one adapter process and the calls to it.

The adapter is somebody else's program, so nothing that it prints is trusted. Every wait has a time
limit, every line a size limit, and every answer is checked against its verb. A fault of that kind
ends the process and makes the case inconclusive, with a cause that names the adapter.
"""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Literal, NoReturn, Protocol, Self

import msgspec

from turnproof.base.errors import AdapterFault, AdapterSilent, CallFailed, Inconclusive, NoSuchThing
from turnproof.base.redaction import keep_secret
from turnproof.hosts.launch import Launch
from turnproof.hosts.pausing import groups_under, paused, unread_bytes
from turnproof.hosts.pipes import LineReader, LineTooLong, Tail, Writer
from turnproof.hosts.sealing import sealed
from turnproof.hosts.tree import ProcessTree
from turnproof.wire import messages
from turnproof.wire.messages import PROTOCOL_VERSION, Hello, Identity, Message, Refusal, Verb
from turnproof_reports.text import shell_command, shorten

MAX_NESTING = 100
_EXIT_GRACE_S = 2.0
_FLUSH_GRACE_S = 0.5
_METHOD_NOT_FOUND = -32601
_BOM = b"\xef\xbb\xbf"
_LINES_IN_ONE_LISTEN = 100


class Watcher(Protocol):
    """Is told of each request, answer, notification and kill, as a session is."""

    def tell(self, hook: str, *news: object) -> object: ...


class _Error(msgspec.Struct):
    code: int
    message: str
    data: Any = None


class _Incoming(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: int | None = None
    method: str | None = None
    params: Any = None
    result: dict[str, Any] | None = None
    error: _Error | None = None


_decode = msgspec.json.Decoder(_Incoming).decode


class Connection:
    """Starts the adapter and greets it. After an AdapterFault it is closed."""

    def __init__(self, launch: Launch, known: Identity | None = None) -> None:
        keep_secret(launch.secrets)
        self._limit_s = launch.call_limit_s
        self._strict = launch.strict
        self._last_id = 0
        self._groups: list[int] = []
        self._early: _Incoming | None = None
        self.closed = self.is_in_a_call = False
        self.watcher: Watcher | None = None
        # pytest's own variables would tell the target which scenario is running.
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        try:
            self._tree = ProcessTree(
                sealed(launch.command) if launch.is_sealed else launch.command,
                folder=Path(launch.folder),
                env=env | launch.env,
            )
        except OSError as error:
            raise AdapterFault(
                f"Cannot start the adapter `{shell_command(launch.command)}`: {error.strerror}.",
                "Check the command. A script needs its interpreter in front, as in "
                "`-- python adapter.py`.",
            ) from None
        self.pid = self._tree.pid
        self._requests = Writer(self._tree.stdin)
        self._responses = LineReader(self._tree.stdout, messages.MAX_LINE_BYTES)
        self._log = Tail(self._tree.stderr)
        try:
            self.identity = known or self._greet()
        except BaseException:
            self.kill()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.close()
        self.kill()

    def call(self, request: Message) -> Message:
        """The verb's result, or a Refusal."""
        return self.begin(request)()

    def begin(self, request: Message) -> Callable[[], Message]:
        """Sends the request. The function that is returned waits for its answer."""
        verb = messages.verb_of(type(request))
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": verb.method, "params": request}
        answer = watched(self.watcher, request, lambda: self._answer_to(verb))
        self._requests.write(msgspec.json.encode(message) + b"\n")
        self.is_in_a_call = True
        return answer

    def _answer_to(self, verb: Verb) -> Message:
        response = self._response(verb.method)
        self.is_in_a_call = False
        if response.error is not None:
            raise _error_answer(verb.method, response.error)
        return self._result(verb, response.result)

    def has_taken_its_call(self) -> bool:
        """Whether the adapter has read the request that was begun."""
        return self._requests.is_idle and not unread_bytes(self._tree.stdin)

    def pausing(self) -> AbstractContextManager[None]:
        """Within the block the adapter's process group stands still."""
        self._groups = self._groups or groups_under(self._tree.pid)
        return paused(self._groups)

    def has_answered(self) -> bool:
        """Whether the answer to the call that was begun has come. It does not wait."""
        for _ in range(_LINES_IN_ONE_LISTEN):
            if self._early is not None or not self._responses.has_line:
                break
            self._early = self._next_answer("a call", time.monotonic() + self._limit_s)
        return self._early is not None

    def peek(self) -> dict[str, Any]:
        """The fields of that answer, unchecked. An error has a `problem`, as a refusal does."""
        return self._early.result or {"problem": "an error"} if self._early else {}

    def listen(self) -> None:
        """Takes the notifications that have come between calls, so that no adapter waits on us."""
        for _ in range(_LINES_IN_ONE_LISTEN):
            if self.is_in_a_call or not self._responses.has_line:
                return
            if self._next_answer("the next call", time.monotonic() + self._limit_s):
                self._fault(
                    "The adapter sent an answer that no request was waiting for.",
                    "Answer each request exactly once, with its id.",
                )

    def take_log(self) -> str:
        return self._log.take()

    def close(self) -> None:
        """Gives the adapter a moment to leave by itself."""
        if not self.closed:
            self._requests.close()
            self._tree.wait(_EXIT_GRACE_S)
        self.kill()

    def kill(self) -> None:
        self.closed = True
        self._tree.end()
        self._requests.close()
        self._responses.abandon()

    def _greet(self) -> Identity:
        identity = self.call(Hello(protocol=PROTOCOL_VERSION))
        assert isinstance(identity, Identity)
        if identity.protocol != PROTOCOL_VERSION:
            self._fault(
                f"The adapter speaks protocol {identity.protocol}, and this turnproof speaks "
                f"{PROTOCOL_VERSION}.",
                f"Upgrade turnproof, or answer `hello` with protocol {PROTOCOL_VERSION}.",
            )
        if len({store.name for store in identity.stores}) < len(identity.stores):
            self._fault("The adapter declares a store twice.", "List each store once in `hello`.")
        return identity

    def _response(self, method: str) -> _Incoming:
        deadline = time.monotonic() + self._limit_s
        message, self._early = self._early, None
        while message is None:
            message = self._next_answer(f"`{method}`", deadline)
        if message.id != self._last_id:
            self._fault(
                f"The adapter's answer to `{method}` has another id than its request.",
                "Answer each request exactly once, with its id.",
            )
        return message

    def _next_answer(self, call: str, deadline: float) -> _Incoming | None:
        """The next line, unless it is blank or a notification."""
        line = self._line(call, deadline).removeprefix(_BOM)
        if line.isspace():
            return None
        try:
            message = _decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            text = shorten(line[:1000].decode("utf-8", "replace").strip(), 120)
            self._fault(
                f"Asked for {call}, the adapter printed a line that is not a JSON-RPC "
                f"response ({error}): {text}",
                "Keep stdout for the protocol, one UTF-8 message a line. Send logs to stderr.",
            )
        if message.method is None or message.id is not None:
            return message
        if self.watcher is not None and (kind := messages.NOTIFICATIONS.get(message.method)):
            subject = f"notification `{message.method}`"
            self.watcher.tell("hear", self._checked(message.params, kind, subject, kind.__name__))
        return None

    def _line(self, call: str, deadline: float) -> bytes:
        try:
            line = self._responses.next_line(deadline)
        except TimeoutError:
            if self._answers_on_leaving():
                self._fault(
                    f"The adapter's answer to {call} came only when it was made to exit.",
                    "It is probably buffered: end each answer with a newline, and flush stdout.",
                    AdapterSilent,
                )
            self._fault(
                f"The adapter did not answer {call} within {self._limit_s:g} s.",
                "End each answer with a newline and flush stdout. If the target is only slow, "
                "raise --timeout-scale.",
                AdapterSilent,
            )
        except LineTooLong:
            self._fault(
                f"The adapter's answer to {call} is past the limit of "
                f"{messages.MAX_LINE_BYTES >> 20} MiB a line.",
                "Send less in `native` and `stored`, and end each message with a newline.",
            )
        if not line:
            status = self._tree.wait(_EXIT_GRACE_S)
            ended = "closed its stdout" if status is None else f"exited with status {status}"
            self._fault(
                f"The adapter {ended} before it answered {call}.",
                "Run the adapter by hand to see why. It must serve until its stdin closes.",
            )
        return line

    def _answers_on_leaving(self) -> bool:
        self._requests.close()
        with suppress(TimeoutError, LineTooLong):
            return b'"result"' in self._responses.next_line(time.monotonic() + _FLUSH_GRACE_S)
        return False

    def _result(self, verb: Verb, result: dict[str, Any] | None) -> Message:
        refused = verb.method != "hello" and result and result.get("problem") is not None
        kind = Refusal if refused else verb.result
        return self._checked(result, kind, f"answer to `{verb.method}`", f"{verb.method}.result")

    def _checked(self, value: object, kind: type[Message], subject: str, schema: str) -> Message:
        if _nested_past(value, MAX_NESTING):
            self._fault(
                f"The adapter's {subject} is nested past {MAX_NESTING} levels.",
                "Send less in `native` and `stored`.",
            )
        try:
            message, flaw = msgspec.convert(value, kind), None
        except msgspec.ValidationError as error:
            flaw = f"does not fit the protocol: {shorten(str(error), 300)}"
        if flaw is None and not self._strict:
            return message
        from turnproof.wire.spelling import misspelt_fields

        renames = [f"`{old}` to `{new}`" for old, new in misspelt_fields(value, kind).items()]
        if flaw or renames:
            self._fault(
                f"The adapter's {subject} {flaw or 'has a field that would be ignored'}.",
                (f"Rename {', '.join(renames)}. " if renames else "")
                + f"Compare it with `{schema}` in the output of `turnproof schema`.",
            )
        return message

    def _fault(
        self, cause: str, next_step: str, kind: type[AdapterFault] = AdapterFault
    ) -> NoReturn:
        self.kill()
        if last_words := self._log.last_line():
            cause += f" Its log ends: {shorten(last_words, 300)}"
        raise kind(cause, next_step)


def watched(
    watcher: Watcher | None, request: Message, answer: Callable[[], Message]
) -> Callable[[], Message]:
    """Tells the watcher of the request now, and of its answer or its error when that is taken."""
    if watcher is None:
        return answer
    watcher.tell("on_request", request)

    def told() -> Message:
        try:
            watcher.tell("on_answer", request, result := answer())
        except CallFailed as error:
            watcher.tell("on_answer", request, error)
            raise
        except NoSuchThing:  # our own client has not done it, so the timeline must not say so
            watcher.tell("on_answer", request, Refusal(problem="unsupported"))
            raise
        return result

    return told


def _error_answer(method: str, error: _Error) -> Inconclusive:
    if error.code == _METHOD_NOT_FOUND:
        return Inconclusive(
            f"The adapter does not know the verb `{method}`.",
            "Implement it, or stop declaring the profile or capability that needs it.",
        )
    if isinstance(error.data, dict) and isinstance(advice := error.data.get("next"), str):
        return CallFailed(method, shorten(error.message, 1000), shorten(advice, 400))
    return CallFailed(method, shorten(error.message, 600))


def _nested_past(value: object, limit: int) -> bool:
    level: list[Any] = [value] if type(value) in (dict, list) else []
    for _ in range(limit):
        level = [
            child
            for item in level
            for child in (item.values() if type(item) is dict else item)
            if type(child) in (dict, list)
        ]
        if not level:
            return False
    return True
