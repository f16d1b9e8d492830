"""What the drivers of one case share: the adapter, the recorder and the folder that is open.

A driver turns a journey's words into requests, and sends them through its session, which records
each as a step. A refusal of `ask` can break the rule that is being judged. A refusal of `prepare`
only makes the case inconclusive, so that a target is never blamed for a call that no rule is about.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from copy import copy
from itertools import chain
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from turnproof.base.errors import CallFailed, Inconclusive
from turnproof.hosts.start import Start
from turnproof.session.absence import no_such_thing, sort_of
from turnproof.session.adapter import Adapter
from turnproof.session.connection import Connection
from turnproof.session.recorder import CallRefused, Recorder
from turnproof.session.storage import CaseStorage
from turnproof.session.waiting import Waiter
from turnproof.wire.messages import Close, Done, Message, Open, Refusal

_Answer = TypeVar("_Answer", bound=Message)
_Made = TypeVar("_Made")
_MOMENTS_OF_CPU = 10


class Session:
    def __init__(
        self,
        adapter: Adapter,
        recorder: Recorder,
        opening: Open,
        storage: CaseStorage,
        start: Start,
    ) -> None:
        self.adapter, self.recorder, self.storage, self.start = adapter, recorder, storage, start
        self.identity = adapter.connection().identity.on(opening.store)
        recorder.speaks = self.identity.speaks
        self.opening = storage.new(opening, self.identity)
        self.awaits_refusal = False
        self.news = threading.Event()
        """Wakes a wait."""
        self.waiter = Waiter(recorder, adapter.launch.call_limit_s, self)
        self.leftovers = ExitStack()
        self._adapters = [adapter]
        self._drivers: dict[object, Any] = {}
        self._accepted: set[object] = set()
        self._begun: dict[Connection, Callable[[], Message]] = {}
        adapter.watch(self)

    def driver(self, kind: Callable[["Session"], _Made]) -> _Made:
        """The session's one driver of that class."""
        if kind not in self._drivers:
            self._drivers[kind] = kind(self)
        made: _Made = self._drivers[kind]
        return made

    def ask(self, request: Message, kind: type[_Answer], expected: str = "accepted") -> _Answer:
        """A call that the current rule judges: a refusal that is not expected breaks it."""
        answer = self.answer_to(request, self.adapter.call)
        if isinstance(answer, Refusal):
            raise CallRefused(answer, self.recorder.steps[-1], expected)
        assert isinstance(answer, kind)
        return answer

    def answer_to(self, request: Message, send: Callable[[Message], Message]) -> Message:
        """Records the call. `unsupported` is a plain refusal only of what was accepted before."""
        answer = self.recorder.record(request, send)
        refusal, sort = answer.refusal_in_it(), sort_of(request)
        is_unknown = self.awaits_refusal or sort not in self._accepted
        if refusal is None:
            self._accepted.add(sort)
        elif refusal.problem == "unsupported" and is_unknown and request.may_be_absent:
            raise no_such_thing(self.recorder.steps[-1].call, refusal)
        return answer

    def begin(self, request: Message) -> Callable[[], Message]:
        """Sends it and does not wait. If it fails meanwhile, a wait ends with its error."""
        connection = self.adapter.connection()
        answer = connection.begin(request)
        self.recorder.note(f"begin {self.recorder.wording.call(request)}", "not awaited")

        def awaited() -> Message:
            self._begun.pop(connection, None)
            return self.answer_to(request, lambda _: answer())

        self._begun[connection] = awaited
        return awaited

    def prepare(self, request: Message, kind: type[_Answer]) -> _Answer:
        """A call whose refusal is never blamed on a rule, though a rule may call for it."""
        try:
            return self.ask(request, kind)
        except CallRefused as refused:
            if self.awaits_refusal:
                raise
            raise refused.outside_any_rule() from None

    def open(self, **fields: Any) -> None:
        self.prepare(replace(self.opening, **fields), Done)

    def move_to_a_new_folder(self) -> None:
        self.opening = self.storage.new(self.opening, self.identity)
        self._accepted.clear()
        self.tell("forget")

    def use_another_adapter(self, env: Mapping[str, str]) -> None:
        self.adapter = self.adapter.another(env)
        self.adapter.watch(self)
        self._adapters.append(self.adapter)
        self.leftovers.callback(self.adapter.close)

    def forked(self) -> Self:
        """Copies the session for another process. The copied drivers know what ours know."""
        other = copy(self)
        other.use_another_adapter({})
        other.waiter = Waiter(self.recorder, self.adapter.launch.call_limit_s, other)
        other._drivers = {kind: copy(driver) for kind, driver in self._drivers.items()}
        copies = {id(self): other} | {id(d): other._drivers[k] for k, d in self._drivers.items()}
        for driver in other._drivers.values():
            vars(driver).update({name: copies.get(id(it), it) for name, it in vars(driver).items()})
        return other

    def finish(self) -> None:
        """Shuts the target down, unless it is kept running to serve more cases and be watched."""
        with self.leftovers:
            self.leftovers.callback(self._adapters[0].watch, None)
            self.tell("finish")
            if self.adapter.running and self.adapter.connection().is_in_a_call:
                self.adapter.kill()
            elif self.adapter.running and self.adapter.start is None:
                self.adapter.call(Close())

    def last_words(self) -> str | None:
        """Returns the error of a call that was not awaited, or else what a driver finds."""
        for connection in self._failed_calls():
            with suppress(Inconclusive):
                self._begun[connection]()
            return self.recorder.said.get(len(self.recorder.steps))
        if self.adapter.running and not self.adapter.connection().is_in_a_call:
            return next(filter(None, self.tell("last_words")), None)
        return None

    def has_a_failed_call(self) -> bool:
        return bool(self._failed_calls())

    def raise_failed_call(self) -> None:
        for connection in self._failed_calls():
            if isinstance(answer := self._begun[connection](), Refusal):
                raise CallRefused(answer, self.recorder.steps[-1], "accepted")

    def is_alive(self) -> bool:
        """The control: a process of the target that is free answers a driver's harmless call.

        One that is stuck in a loop answers nothing. Its CPU time shows that it is not starved.
        """
        free = [a for a in self._adapters if a.running and not a.connection().is_in_a_call]
        for adapter in [self.adapter] if self.adapter in free else free:
            for request in chain(*self.tell("controls")):
                with suppress(CallFailed):
                    if not isinstance(adapter.call(request), Refusal):
                        return True
        return self.adapter.spins(self.waiter.moment_s * _MOMENTS_OF_CPU)

    def _failed_calls(self) -> list[Connection]:
        waiting = (each for each in self._begun if each.is_in_a_call and not each.closed)
        return [each for each in waiting if each.has_answered() and each.peek().get("problem")]

    def tell(self, hook: str, *news: object) -> list[Any]:
        """Calls that method of every driver that has it."""
        drivers = [driver for driver in self._drivers.values() if hasattr(type(driver), hook)]
        return [getattr(driver, hook)(*news) for driver in drivers]

    def pause(self, seconds: float) -> None:
        self.news.wait(seconds)
        self.news.clear()
        for adapter in self._adapters:
            if adapter.running:
                adapter.connection().listen()
