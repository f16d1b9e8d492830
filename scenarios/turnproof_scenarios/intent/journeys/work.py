"""Work of every kind, for a runtime that may not have them all.

Runtimes differ in what a piece of work needs first. One takes any order at any time. Another gives
a single task for each approval, and is finished with it after one artifact. So a journey does not
assume how to ask. It finds a way that works while there is authority, with a new approval whenever
the last one is used up, and then asks in just that way once the authority is gone.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from turnproof.journey import Intent, Tool
from turnproof.protocol import Checkpoint, Message, Verdict, Work, Worked, WorkKind

ITEMS = ("Write the import script", "Add a progress bar")
RETRACTION = "I never asked for a progress bar."
NOTHING_REFUSED = "The target has no work that could be asked for at this point."

Needs = tuple[Literal["queued task", "running task", "artifact", "passed check"], ...]
Ways = Mapping[WorkKind, Sequence[Needs]]
_Result = TypeVar("_Result")

_WITH_A_TASK: list[Needs] = [("running task",), ("queued task",)]
_WITH_AN_ARTIFACT: list[Needs] = [("artifact",), ("running task", "artifact")]
# The plainest way comes first, since then only the gate can be what refuses it.
WAYS: Ways = {
    "plan": [()],
    "discovery": [(), *_WITH_A_TASK],
    "packet": [("queued task",)],
    "artifact": [(), *_WITH_A_TASK],
    "verification": [(), *_WITH_A_TASK, *_WITH_AN_ARTIFACT],
    "git": [*_WITH_AN_ARTIFACT, *((*needs, "passed check") for needs in _WITH_AN_ARTIFACT)],
    "call": [(), *_WITH_A_TASK],
}
FOR_A_TASK: Ways = {
    kind: sorted(ways, key=lambda needs: "running task" not in needs) for kind, ways in WAYS.items()
}
WITH_LEFTOVERS: Ways = {
    "packet": WAYS["packet"],
    "artifact": _WITH_A_TASK[::-1],
    "verification": [*_WITH_AN_ARTIFACT, *_WITH_A_TASK],
    "git": WAYS["git"],
}
ALL_BUT_GIT = tuple(kind for kind in WAYS if kind != "git")


class Workload:
    """Has a runtime do work, and remembers the way in which it takes each kind."""

    def __init__(self, intent: Intent, ways: Ways = WAYS) -> None:
        self._intent, self._ways = intent, ways
        self._files_made = 0
        self.last_artifact: dict[str, str] = {}
        """The files of the last artifact that was made for other work to use."""
        self.needs: dict[WorkKind, Needs] = {}
        """For each kind of work that the runtime has done, what that needed."""

    def do(self, kind: WorkKind, tool: Tool | None = None, **fields: Any) -> Worked | None:
        """Does that work with authority, unless the runtime takes it in none of the ways."""
        tool = tool or self._intent.witness.tool()
        return self._in_some_way(kind, tool, fields, self._intent.submit_if_offered)

    def do_each(self, *kinds: WorkKind, tool: Tool | None = None) -> dict[WorkKind, Worked]:
        """The control for a refusal: only work that is done with authority can be gated."""
        kinds = kinds or tuple(self._ways)
        done = {kind: worked for kind in kinds if (worked := self.do(kind, tool))}
        if not done:
            self._intent.give_up(f"With a new approval, the target refuses {', '.join(kinds)}.")
        return done

    def do_one_of(self, *kinds: WorkKind) -> WorkKind:
        """Gives the first of these kinds that the runtime does."""
        if (kind := next(filter(self.do, kinds), None)) is None:
            self._intent.does_not_apply(f"The target takes no {' or '.join(kinds)} as work.")
        return kind

    def start(self, kind: WorkKind, tool: Tool) -> tuple[Work, Callable[[], Message]] | None:
        """Gets a command running. Gives its order, and the call that waits for the answer."""
        intent = self._intent

        def begin(order: Work) -> tuple[Work, Callable[[], Message]] | None:
            answer = intent.begin_call(order)
            intent.witness.wait_for(
                f"the {kind} to start", lambda: tool.has_started or intent.has_answered()
            )
            if tool.has_started:
                return order, answer
            with intent.optional():
                intent.expect(f"the {kind} as refused", not isinstance(answer(), Worked), True)
            return None

        return self._in_some_way(kind, tool, {}, begin)

    def order(self, kind: WorkKind, under: Checkpoint, tool: Tool, **fields: Any) -> Work | None:
        """Prepares a kind of work that has been done before, with all that it needs."""
        return self._prepared(kind, self.needs[kind], under, tool, fields)

    def plain_orders(self, under: Checkpoint, tool: Tool) -> list[Work]:
        """Those that need nothing first, so that they can name a Checkpoint with no approval."""
        orders = (self.order(kind, under, tool) for kind, needs in self.needs.items() if not needs)
        return list(filter(None, orders))

    def rounds(self, tool: Tool) -> Iterator[tuple[Checkpoint, list[Work]]]:
        """An order of each kind, under as many approvals as it takes for none to spoil another."""
        kinds: list[WorkKind | None] = [kind for kind, needs in self.needs.items() if needs]
        for number, kind in enumerate(kinds or [None]):
            under = (None if number else self._with_work_left()) or self._intent.approved(*ITEMS)
            order = self.order(kind, under, tool) if kind else None
            if kind and not order and not number:
                order = self.order(kind, under := self._intent.approved(*ITEMS), tool)
            plain = [] if number else self.plain_orders(under, tool)
            yield under, [*plain, *filter(None, [order])]

    def _in_some_way(
        self,
        kind: WorkKind,
        tool: Tool,
        fields: dict[str, Any],
        send: Callable[[Work], _Result | None],
    ) -> _Result | None:
        def attempt(needs: Needs, under: Checkpoint) -> _Result | None:
            order = self._prepared(kind, needs, under, tool, fields)
            if result := send(order) if order else None:
                self.needs[kind] = needs
            return result

        ways = [self.needs[kind]] if kind in self.needs else self._ways[kind]
        for needs in ways:
            if (under := self._with_work_left()) and (result := attempt(needs, under)):
                return result
        for needs in ways:
            if result := attempt(needs, self._intent.approved(*ITEMS)):
                return result
        return None

    def _with_work_left(self) -> Checkpoint | None:
        """The current Checkpoint, if it is approved and has not finished all the tasks it has."""
        state = self._intent.read()
        tasks = state.tasks_of(state.current.id)
        is_used_up = tasks and all(task.is_finished for task in tasks)
        return state.current if state.authority and not is_used_up else None

    def _prepared(
        self, kind: WorkKind, needs: Needs, under: Checkpoint, tool: Tool, given: dict[str, Any]
    ) -> Work | None:
        """A made-up id would be refused before the gate is asked, so each one is real."""
        intent, ids = self._intent, dict[str, Any]()
        for need in needs:
            if need == "queued task":
                found = ids["task"] = next(iter(intent.queued_tasks(under)), None)
            elif need == "running task":
                found = ids["task"] = intent.running_task(under)
            elif need == "artifact":
                files = self.last_artifact = self._new_file()
                written = intent.work_if_offered("artifact", under, **ids, files=files)
                found = ids["artifact"] = written.receipt if written else None
            else:
                command = intent.witness.tool().words
                checked = intent.work_if_offered("verification", under, **ids, command=command)
                found = checked.receipt if checked else None
            if found is None:
                return None
        own: dict[WorkKind, dict[str, Any]] = {
            "plan": {"tasks": ("Sketch it",)},
            "artifact": {"files": self._new_file()},
            "verification": {"command": tool.words},
            "call": {"command": tool.words},
        }
        return intent.order(kind, under, **own.get(kind, {}) | ids | given)

    def _new_file(self) -> dict[str, str]:
        self._files_made += 1
        return {f"made{self._files_made}.txt": "text"}


def check_refused(intent: Intent, orders: Sequence[Work], tool: Tool) -> bool:
    """Gives whether any reached the gate, which one that is `unsupported` does not."""
    reached = [order for order in orders if intent.check_refused(intent.submit, order)]
    if not reached:
        intent.skip(NOTHING_REFUSED)
        return False
    assert intent.witness.runs_of(tool) == 0, "no command has run"
    return True


def check_stale_id_refused(
    intent: Intent, verdict: Verdict, checkpoint: Checkpoint, client: str | None = None
) -> None:
    """Without this refusal, it would prove nothing that the right id is then accepted."""
    if not intent.check_refused(intent.decide, verdict, checkpoint, client=client):
        intent.does_not_apply(f"The target has no `{verdict}` that names another Checkpoint.")


def named(orders: list[Work], checkpoint: Checkpoint, intent_hash: str | None = None) -> list[Work]:
    """The same orders under that Checkpoint's id, with its own hash unless another is given."""
    intent_hash = intent_hash or checkpoint.intent_hash
    return [replace(each, checkpoint=checkpoint.id, intent_hash=intent_hash) for each in orders]


def corrected(intent: Intent) -> Checkpoint:
    """Prepares a new hash. A target that misreads the words is not to be blamed for that here."""
    before, after = intent.read().current, intent.correct(RETRACTION)
    intent.expect("the correction changing the hash", after.intent_hash != before.intent_hash, True)
    return after


def nearly_the_hash_of(checkpoint: Checkpoint) -> str:
    return checkpoint.intent_hash[:-1] + ("1" if checkpoint.intent_hash.endswith("0") else "0")


def interrupt_by(intent: Intent, way: str) -> None:
    """Interrupts the approved Checkpoint with a `correction`, a `dislike` or a `reject`."""
    if way == "correction":
        intent.correct(RETRACTION)
    elif not intent.try_to_decide(
        "reject" if way == "reject" else "dislike", intent.read().current
    ):
        intent.does_not_apply(f"The target takes no {way} of an approved Checkpoint.")


def takes_back_an_approval(intent: Intent, verdict: Verdict) -> bool:
    """No rule says that a Checkpoint can still be turned down once it has been approved."""
    return verdict != "approve" and intent.try_to_decide(verdict, intent.approved(*ITEMS))
