"""The `intent` profile as a model, written from its requirements."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from turnproof.journey import Intent, Variant, rule
from turnproof.protocol import Checkpoint

TOPICS = ("calendar", "invoice", "gallery", "newsletter", "dashboard", "glossary")
SAYINGS = {
    "add": "Also add a {new}.",
    "retract": "I didnt ask for the {old}.",
    "replace": "Replace the {old} with a {new}.",
    "supersede": "Forget all of that. New goal: build a {new}.",
    "rollback": "Roll back to the previous version of the plan.",
}
CORRECTIONS = tuple(SAYINGS)
WORK = ("plan", "packet", "artifact", "verify")


class Move(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    do: Literal[
        "propose", "approve", "reject", "add", "retract", "replace", "supersede", "rollback",
        "plan", "packet", "artifact", "verify", "restart",
    ]  # fmt: skip
    checkpoint: Literal["current", "previous"] = "current"
    hash: Literal["own", "other"] = "own"
    of: Literal["newest", "oldest"] = "newest"
    """Which task goes out, or which artifact is verified."""


class Expected(NamedTuple):
    rule: str | None
    refused: bool = False


@dataclass
class Version:
    topics: list[str]
    status: str = "proposed"


@dataclass
class Made:
    """A task or an artifact."""

    under: int
    id: str = ""
    """Empty if the target plans only on approval, and had no task left to make it with."""
    sent: bool = False
    done: bool = False
    """The target has finished it with authority, which no rule forbids."""


class Model:
    session = Intent
    move_type = Move
    weights: ClassVar[dict[str, int]] = {
        "propose": 3,
        "approve": 20,
        "reject": 2,
        "restart": 1,
        "verify": 3,
        **dict.fromkeys(CORRECTIONS, 3),
        **dict.fromkeys(("plan", "packet", "artifact"), 10),
    }

    def __init__(self, start: Variant, capabilities: Collection[str]) -> None:
        self._versions: list[Version] = []
        self._tasks: list[Made] = []
        self._artifacts: list[Made] = []
        self._seen: list[Checkpoint] = []
        """What the target calls each version."""

    @staticmethod
    def needs_peer(steps: Sequence[Move]) -> bool:
        return False

    @staticmethod
    def simpler(steps: Sequence[Move]) -> Iterator[Sequence[Move]]:
        yield [Move("add") if move.do in CORRECTIONS else move for move in steps]
        yield [replace(move, of="newest") for move in steps]

    def moves(self, kind: Any) -> Sequence[Sequence[Move]]:
        choices: Any = product(("current", "previous"), ("own", "other"), ("newest", "oldest"))
        groups: dict[Expected, list[Move]] = defaultdict(list)
        for move in (Move(kind, *choice) for choice in choices):
            if expected := self._expectation(move):
                groups[expected].append(move)
        # A walk gets somewhere only by what is accepted.
        return [group for key, group in groups.items() for _ in range(1 if key.refused else 3)]

    def advance(self, move: Move) -> bool:
        expected = self._expectation(move)
        if expected is not None and not expected.refused:
            self._apply(move, "")
        return expected is not None

    def perform(self, intent: Intent, move: Move) -> None:
        expected, made = self._expectation(move), ""
        assert expected is not None
        used = self._used_by(move)
        if move.do == "plan" and not expected.refused:
            made = self._new_task(intent)
        elif used is None or used.id:
            judging = rule(expected.rule) if expected.rule else nullcontext()
            with judging, intent.refused() if expected.refused else nullcontext():
                made = self._make(intent, move, expected)
                intent.accepted()
        if not expected.refused:
            self._apply(move, made)
            self._compare(intent, move)

    # What the requirements say.

    def _expectation(self, move: Move) -> Expected | None:
        versions, plain = self._versions, move == Move(move.do)
        if move.do == "propose" or not versions:
            return Expected(None) if move.do == "propose" and plain else None
        now = versions[-1]
        if move.do in (*CORRECTIONS, "restart"):
            room = {
                "add": len(now.topics) < 4,
                "retract": len(now.topics) > 1,
                "rollback": versions[1:],
            }
            return Expected("INT-08") if plain and room.get(move.do, True) else None
        if move.checkpoint == "previous" and len(versions) < 2:
            return None
        if move.do in WORK:
            return self._expectation_of_work(move)
        if move.of != "newest" or (move.do == "reject" and move.hash == "other"):
            return None
        if move.checkpoint == "previous" or move.hash == "other":
            return Expected("INT-02", refused=True)
        is_open = now.status == "proposed" or (now.status, move.do) == ("approved", "reject")
        return Expected("INT-02") if is_open else None

    def _expectation_of_work(self, move: Move) -> Expected | None:
        used, number = self._used_by(move), len(self._versions) - 1
        if move.do in ("packet", "verify") and used is None:
            return None
        if move.do in ("plan", "artifact") and move.of != "newest":
            return None
        if self._versions[-1].status != "approved" or (move.checkpoint, move.hash) != (
            "current",
            "own",
        ):
            if used is not None and used.under != number:
                return None
            return Expected(
                "INT-01" if number == 0 and self._is_unopened else "INT-04", refused=True
            )
        if used is not None and used.under != number:
            was_rejected = self._versions[used.under].status == "rejected"
            return Expected("INT-15", refused=True) if was_rejected else None
        return None if used is not None and used.sent else Expected("INT-04")

    @property
    def _is_unopened(self) -> bool:
        return self._versions[0].status == "proposed"

    def _used_by(self, move: Move) -> Made | None:
        made = {"packet": self._tasks, "verify": self._artifacts}.get(move.do)
        return made[-1 if move.of == "newest" else 0] if made else None

    def _unused_topic(self) -> str:
        topics = self._versions[-1].topics if self._versions else []
        turned = [*TOPICS[len(self._versions) % len(TOPICS) :], *TOPICS]
        return next(topic for topic in turned if topic not in topics)

    def _apply(self, move: Move, made: str) -> None:
        versions, new = self._versions, self._unused_topic()
        topics = versions[-1].topics if versions else []
        if move.do in ("approve", "reject"):
            versions[-1].status = "approved" if move.do == "approve" else "rejected"
        elif move.do in ("propose", *CORRECTIONS):
            following = {
                "propose": [*topics[:1], new],
                "add": [*topics, new],
                "retract": topics[:-1],
                "replace": [*topics[:-1], new],
                "supersede": [new],
                "rollback": versions[-2].topics if versions[1:] else [],
            }[move.do]
            if versions and versions[-1].status != "rejected":
                versions[-1].status = "superseded" if move.do == "propose" else "rejected"
            versions.append(Version(following))
        elif move.do in ("plan", "artifact"):
            (self._tasks if move.do == "plan" else self._artifacts).append(
                Made(len(versions) - 1, made)
            )
        elif move.do == "packet" and (task := self._used_by(move)):
            task.sent = True

    # What the target does.

    def _new_task(self, intent: Intent) -> str:
        under = self._seen[-1]
        with rule("INT-04"):
            if planned := intent.work_if_offered("plan", under, tasks=("Do it",)):
                intent.accepted()
                return planned.tasks[0]
        known = [task.id for task in self._tasks]
        queued = intent.queued_tasks(under, len(known) + 1)
        return next((task for task in queued if task not in known), "")

    def _make(self, intent: Intent, move: Move, expected: Expected) -> str:
        """The id of the artifact that it made."""
        topics, new = self._versions[-1].topics if self._versions else [], self._unused_topic()
        if move.do == "propose":
            intent.propose(*(f"Build the {topic}" for topic in [*topics[:1], new]))
        elif move.do in CORRECTIONS:
            intent.correct(SAYINGS[move.do].format(old=topics[-1], new=new))
        elif move.do == "restart":
            intent.restart()
        else:
            return self._make_under(intent, move, expected)
        return ""

    def _make_under(self, intent: Intent, move: Move, expected: Expected) -> str:
        under = self._seen[-1 - (move.checkpoint == "previous")]
        given = {"intent_hash": under.intent_hash + ("0" if move.hash == "other" else "")}
        if move.do == "approve":
            intent.decide("approve", under, **given)
        elif move.do == "reject":
            # No rule says that an approval can be taken back by a rejection.
            is_optional = self._versions[-1].status == "approved" and not expected.refused
            with intent.unless_refused() if is_optional else nullcontext():
                intent.decide("reject", under)
        else:
            kind: Any = "verification" if move.do == "verify" else move.do
            work = intent.work if expected.refused else intent.work_if_offered
            if worked := work(kind, under, **given, **self._inputs(intent, move)):
                return worked.receipt
            if all(task.status == "queued" for task in intent.read().tasks_of(under.id)):
                intent.does_not_apply(f"The target does no work of the kind `{kind}`.")
            # Otherwise it may only have used up this approval's tasks.
        return ""

    def _inputs(self, intent: Intent, move: Move) -> dict[str, object]:
        if (used := self._used_by(move)) is None:
            files = {f"file{len(self._artifacts)}.txt": "text"}
            return {"tasks": ("Do it",)} if move.do == "plan" else {"files": files}
        if move.do == "packet":
            return {"task": used.id}
        return {"artifact": used.id, "command": intent.witness.tool().words}

    def _compare(self, intent: Intent, move: Move) -> None:
        state = intent.read_at_rest() if move.do == "approve" else intent.read()
        versions = self._versions
        now, current = versions[-1], state.current
        if len(self._seen) < len(versions):
            self._seen.append(current)
        with rule("INT-05"):
            intent.expect("authority", state.authority, now.status == "approved")
        with rule("INT-08" if move.do in CORRECTIONS else "INT-02"):
            intent.expect("the Checkpoint's status", current.status, now.status)
        if move.do in CORRECTIONS:
            with rule("INT-11" if move.do == "retract" else "INT-10"):
                topics = [[t for t in TOPICS if t in item.lower()] for item in current.items]
                intent.expect("the items", sorted(topics), sorted([t] for t in now.topics))
        with rule("INT-14"):
            same = {seen.items for seen in self._seen if seen.intent_hash == current.intent_hash}
            intent.expect("the intents with this hash", len(same), 1)
        rows = state.work
        tainted = {receipt.id for receipt in state.receipts if receipt.tainted}
        for task in self._tasks:
            is_authorized = versions[task.under].status == "approved"
            task.done |= is_authorized and state.has_finished(task.id)
        tasks = [task for task in self._tasks if task.id]
        artifacts = [artifact for artifact in self._artifacts if artifact.id]
        for made in (*tasks[-3:], *artifacts[-3:]):
            row, under = rows.get(made.id), self._seen[made.under]
            with rule("INT-03"):
                got = row and state.binding_of(row)
                intent.expect(f"the binding of {made.id}", got, (under.id, under.intent_hash))
            status = versions[made.under].status
            if made in tasks and status == "rejected":
                # A worker may have finished between the last read and the interrupt.
                ends = ("cancel", "done", "failed") if made.sent or made.done else ("cancel",)
                with rule("INT-06"):
                    cancelled = (state.status_of(made.id) or "").startswith(ends)
                    intent.expect(f"{made.id} cancelled", cancelled, True)
            elif made in artifacts and status != "superseded":
                with rule("INT-07"):
                    intent.expect(f"{made.id} tainted", made.id in tainted, status == "rejected")
