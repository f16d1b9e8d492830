"""Wakes for due Monitors, probes them, and hands their successors to the agent."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from turnproof_ref.app.intent.command import Command, words_of
from turnproof_ref.app.intent.steering import made_workspace
from turnproof_ref.app.runtime import Runtime, StoreError
from turnproof_ref.kernel.admission import bar_to_admission
from turnproof_ref.kernel.facts import Decided, Facts, Result, check_agent
from turnproof_ref.kernel.intent.checkpoints import is_allowed
from turnproof_ref.kernel.intent.lock import bar_to_going_on
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.schedule import dispatch
from turnproof_ref.kernel.schedule.dispatch import DispatchScene, Finding
from turnproof_ref.records import Dispatch, Reason, Step, Todo, Turn
from turnproof_ref.stores.port import Transaction

if TYPE_CHECKING:
    from turnproof_ref.app.host import Host

LOOK_EVERY_S = 1.0
"""Other processes speak only through the store, so a new Monitor is seen within this."""
_WATCH_EVERY_S = 0.1


class News(Struct, frozen=True, omit_defaults=True):
    event: Literal[
        "unchanged", "changed", "probe_failed", "handed", "asks", "done", "blocked", "skipped"
    ]
    todo: str | None
    detail: str = ""
    reason: Reason | None = None


class Scheduler:
    def __init__(
        self,
        runtime: Runtime,
        agent: str,
        agent_command: Sequence[str] | None,
        probe_limit_s: float,
        tell: Callable[[News], None],
    ) -> None:
        check_agent(runtime.facts(), agent)
        self._runtime = runtime
        self._agent = agent
        self._agent_command = agent_command
        self._probe_limit_s = probe_limit_s
        self._tell = tell
        self._presence = runtime.presence()
        self._job: tuple[str, Host] | None = None
        self._wake = threading.Event()
        self._told: dict[str | None, News] = {}

    def run(self, *, once: bool) -> None:
        """`once` probes what is due now, and lasts until the agent has dealt with all of it."""
        self._probe_what_is_due()
        while self._attend_to_the_agent() or not once:
            self._wake.wait(self._seconds_to_sleep())
            self._wake.clear()
            try:
                if not once:
                    self._probe_what_is_due()
            except StoreError as error:
                self._say_once(News("skipped", None, reason=error.reason))

    def close(self) -> None:
        with closing(self._presence), suppress(StoreError, Refused):
            if self._job is not None:
                self._job[1].close()
                self._decide(self._job[0], lambda s: dispatch.give_up(s, dispatch.ABANDONED))

    def _probe_what_is_due(self) -> None:
        for monitor in self._ready("monitor"):
            try:
                if monitor.probe is not None:
                    self._probe(monitor.id, monitor.probe)
            except Refused as refused:
                if refused.problem not in (Problem.BUSY, Problem.NOT_DUE):  # another scheduler's
                    self._say_once(News("skipped", monitor.id, reason=Reason(refused.problem)))

    def _probe(self, todo: str, line: str) -> None:
        self._decide(todo, lambda scene: self._claim_if_allowed(scene, line))
        try:
            finding = self._run_probe(todo, line)
            receipt = self._decide(todo, lambda scene: dispatch.observe(scene, finding))
        except BaseException:
            with suppress(StoreError):
                self._decide(todo, dispatch.let_go)
            raise
        self._told.clear()
        if finding.digest is None:
            self._tell(News("probe_failed", todo, finding.output.rpartition("\n")[2]))
        else:
            successor = receipt.effect.successor
            self._tell(News("changed" if successor else "unchanged", todo, successor or ""))

    def _claim_if_allowed(self, scene: DispatchScene, line: str) -> Decided[Todo]:
        checkpoint = scene.facts.checkpoint
        with suppress(ValueError):  # such a line cannot be run either, which is then reported
            if checkpoint is not None and not is_allowed(checkpoint, tuple(words_of(line))):
                raise Refused(Problem.NOT_ALLOWED)
        return dispatch.claim(scene)

    def _run_probe(self, todo: str, line: str) -> Finding:
        """It starts within a transaction that has found it authorized, and ends with that."""

        def check(scene: DispatchScene) -> Decided[Facts]:
            refuse_on(bar_to_going_on(scene.facts, scene.turn.checkpoint))
            return Decided(scene.facts)

        def start(scene: DispatchScene) -> Decided[Command | str]:
            folder = made_workspace(check(scene).result.goal, self._runtime.folder)
            try:
                probe = Command(words_of(line), folder)
            except (OSError, ValueError) as error:
                return Decided(f"Cannot run it: {getattr(error, 'strerror', error)}.")
            running.callback(probe.end)
            return Decided(probe)

        with ExitStack() as running:
            if isinstance(probe := self._decide(todo, start), str):
                return Finding(None, probe)
            deadline = time.monotonic() + self._probe_limit_s
            while (status := probe.wait(_WATCH_EVERY_S)) is None:
                if time.monotonic() > deadline:
                    return Finding(None, f"It did not end within {self._probe_limit_s:g} s.")
                self._decide(todo, check)
            running.pop_all()
        output = probe.end()
        if status:
            return Finding(None, f"Status {status}. {output.rpartition(chr(10))[2]}".strip())
        return Finding(probe.digest, output)

    def _attend_to_the_agent(self) -> bool:
        """Whether the agent has work."""
        try:
            if self._job is not None:
                self._follow(*self._job)
            for task in self._ready("advancement") if self._agent_command else ():
                if self._job is None:
                    self._hand_over(task.id)
        except StoreError as error:
            self._say_once(News("skipped", None, reason=error.reason))
        return self._job is not None

    def _hand_over(self, todo: str) -> None:
        from turnproof_ref.app.host import Host
        from turnproof_ref.app.run_file import Plan

        handed = self._runtime.row(Dispatch, todo)
        if handed is None:  # a person's Todo, and no successor of ours
            return
        try:
            task = self._decide(todo, dispatch.claim)
        except Refused:
            return
        if task.status != "open":
            self._tell(News("blocked", todo, task.reason or ""))
            return
        prompt = f"{task.text}\n\nThe end of what its probe printed:\n\n{handed.output}"
        plan = Plan(task.text[:60], (Step("agent", task.text[:60], prompt),), self._agent)
        try:
            host = Host(self._runtime.folder, self._agent_command, plan)
        except StoreError:
            self._decide(todo, dispatch.let_go)
            raise
        self._job, self._updates = (todo, host), host.watch(self._wake.set)
        self._tell(News("handed", todo, host.run_id))

    def _follow(self, todo: str, host: "Host") -> None:
        self._updates.take()
        view = host.view()
        for asked in view.permissions:
            how = f"turnproof-ref run allow {asked.id} --run {view.run}"
            self._say_once(News("asks", todo, f"{asked.call}  Answer with `{how}`, or `deny`."))
        if view.status == "running":
            return
        with suppress(Refused):  # the Todo was removed meanwhile
            ended = self._decide(todo, lambda scene: _ending(scene, view.run, view.status))
            is_done = ended.status == "done"
            detail = view.run if is_done else ended.reason or ""
            self._tell(News("done" if is_done else "blocked", todo, detail, view.reason))
        self._job = None
        host.close()

    def _ready(self, kind: str) -> list[Todo]:
        def ready(facts: Facts) -> Decided[list[Todo]]:
            alike = [todo for todo in facts.todos.values() if todo.kind == kind]
            return Decided([t for t in alike if not bar_to_admission(facts, self._agent, t)])

        return self._runtime.decide(ready)

    def _seconds_to_sleep(self) -> float:
        with suppress(StoreError):
            facts = self._runtime.facts()
            waits = [(t.due - facts.now).total_seconds() for t in facts.todos.values() if t.due]
            return min([LOOK_EVERY_S, *(wait for wait in waits if wait > 0)])
        return LOOK_EVERY_S

    def _decide(self, todo: str, rule: Callable[[DispatchScene], Decided[Result]]) -> Result:
        def in_scene(facts: Facts, loaded: Transaction) -> Decided[Result]:
            row = loaded.get(Dispatch, todo) or Dispatch(todo=todo)
            unopened = Turn(agent=self._agent, id=dispatch.turn_id(row))
            turn = loaded.get(Turn, unopened.key) or unopened
            token = self._presence.token
            is_taken = row.runner != token and self._runtime.is_alive(row.runner)
            return rule(DispatchScene(facts, self._agent, token, row, turn, is_taken))

        return self._runtime.transact(in_scene)

    def _say_once(self, news: News) -> None:
        if self._told.get(news.todo) != news:
            self._told[news.todo] = news
            self._tell(news)


def _ending(scene: DispatchScene, run: str, status: str) -> Decided[Todo]:
    if status == "completed":
        with suppress(Refused):
            return dispatch.finish(scene, run)
        status = "completed, and could not be settled"
    return dispatch.give_up(scene, f"{run} is {status}. Check what was done, then restore it.")
