"""What each command of `turnproof-ref` does, with its answer as JSON values."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel import leases, settlement, todos
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.kernel.guard import guard
from turnproof_ref.kernel.intent.lock import taints
from turnproof_ref.kernel.poll import Poll, poll
from turnproof_ref.kernel.recovery import REASON_PLACEHOLDER, Restore, restore
from turnproof_ref.kernel.turns import Receipt, phase_of
from turnproof_ref.records import Goal, Todo, Turn
from turnproof_ref.surfaces.answers import FAILURES, Answer, BadUsage, failure_of, only_agent
from turnproof_ref.surfaces.words import shell_line

_SUMMARY_TEXT = 120
_STATUS_AFTER = {"block": "blocked", "defer": "deferred", "done": "done", "archive": "archived"}


class Commands:
    """Keeps the Goal open from one command to the next, until it is closed."""

    def __init__(self, program: Callable[[], Sequence[str]]) -> None:
        self._program = program
        self._open: Runtime | None = None

    def run(self, args: Namespace) -> Answer:
        group, _, word = args.command.partition(" ")
        try:
            parts: Answer = getattr(self, f"_{group}")(args, word)
            answer = {name: _plain(part) for name, part in parts.items()}
        except FAILURES as error:
            return failure_of(error)
        return {"ok": True, **answer}

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
            self._open = None

    def _init(self, args: Namespace, _: str) -> Answer:
        if args.hard_leases and args.store == "markdown":
            raise BadUsage(
                "The markdown store has soft claims only, since anyone can edit its Todos.",
                "Use --store sqlite or --store file.",
            )
        if args.schema and args.store != "postgres":
            raise BadUsage("Only the postgres store has a schema.", "Add --store postgres.")
        agents = tuple(dict.fromkeys(args.agent or ["agent"]))
        goal = Goal(
            objective=args.objective, agents=agents, hard_leases=args.hard_leases, quota=args.quota
        )
        self.close()
        self._open = Runtime.create(args.dir.absolute(), args.store, goal, schema=args.schema)
        return {"goal": _whole(goal), "store": args.store, "folder": str(self._open.folder)}

    def _join(self, args: Namespace, _: str) -> Answer:
        self.close()
        self._open = Runtime.join(args.dir.absolute(), args.schema)
        return {"goal": _whole(self._open.facts().goal), "folder": str(self._open.folder)}

    def _heartbeat(self, args: Namespace, _: str) -> Answer:
        from turnproof_ref.surfaces.heartbeat import schedule

        news: list[object] = []
        schedule(self._runtime(args.dir), args, news.append)
        return {"news": news}

    def _show(self, args: Namespace, _: str) -> Answer:
        runtime = self._runtime(args.dir)
        snapshot = runtime.snapshot()
        facts, turns = snapshot.facts, sorted(snapshot.turns, key=lambda turn: turn.key)
        bindings: dict[str | None, Answer] = {None: {"hash": None, "tainted": False}}
        bindings |= {c.id: {"hash": c.hash, "tainted": taints(c)} for c in snapshot.checkpoints}
        effects = sorted(((t, e) for t in turns for e in t.effects), key=lambda pair: pair[1].at)
        return {
            "goal": _whole(facts.goal),
            "store": runtime.store_name,
            "todos": [_whole(todo) for todo in snapshot.todos],
            "leases": [_whole(lease) for lease in snapshot.leases],
            "turns": (
                {"agent": t.agent, "id": t.id, "bound": t.bound, "phase": t.bound and phase_of(t)}
                for t in turns
            ),
            "runs": [{"id": r.id, "title": r.title, "state": r.state} for r in snapshot.runs],
            "effects": (
                {"agent": t.agent, "turn": t.id, **_whole(effect), **bindings[effect.checkpoint]}
                for t, effect in effects
            ),
        }

    def _todo(self, args: Namespace, word: str) -> Answer:
        runtime = self._runtime(args.dir)
        if word == "list":
            return {"todos": [_whole(todo) for todo in runtime.rows(Todo)]}

        def rule(facts: Facts) -> Decided[Todo]:
            if word == "add":
                return todos.add(facts, _draft(args, facts.now))
            if word == "remove":
                return todos.remove(facts, args.agent, args.todo)
            return todos.edit(facts, args.agent, args.todo, _changes(args, word, facts.now))

        return {"todo": _whole(runtime.decide(rule))}

    def _guard(self, args: Namespace, _: str) -> Answer:
        runtime, agent = self._runtime(args.dir), self._agent(args)
        guidance = runtime.decide_in_turn(agent, args.turn, lambda f, t: guard(f, t, args.bind))
        summary, recovery = guidance.summary, None
        if guidance.action == "recover":
            command = [*self._program(), "restore", guidance.bound or "", "--agent", agent]
            command += ["--dir", str(runtime.folder), "--reason", REASON_PLACEHOLDER]
            recovery = {
                "todo": guidance.bound,
                "argv": command,
                "command": shell_line(command),
                "placeholder": REASON_PLACEHOLDER,
            }
        return {
            **_whole(guidance),
            "turn": args.turn,
            "may_work": guidance.action == "run",
            "recovery": recovery,
            "summary": {
                "todos": [_brief(todo) for todo in summary.todos],
                "omitted": summary.omitted,
                "complete": not summary.omitted,
            },
        }

    def _poll(self, args: Namespace, _: str) -> Answer:
        command = Poll(args.todo, args.result, args.successor)
        return self._receipt(args, lambda facts, turn: poll(facts, turn, command))

    def _writeback(self, args: Namespace, _: str) -> Answer:
        return self._receipt(args, lambda f, t: settlement.writeback(f, t, args.todo, args.note))

    def _spend(self, args: Namespace, _: str) -> Answer:
        return self._receipt(args, lambda facts, turn: settlement.spend(facts, turn, args.todo))

    def _restore(self, args: Namespace, _: str) -> Answer:
        command = Restore(self._agent(args), args.todo, args.reason)
        return {"todo": _whole(self._runtime(args.dir).decide(lambda f: restore(f, command)))}

    def _lease(self, args: Namespace, word: str) -> Answer:
        runtime, agent = self._runtime(args.dir), self._agent(args)
        holder = leases.Holder(agent, args.todo, args.token or agent)
        if word == "release":
            return {"lease": _whole(runtime.decide(lambda facts: leases.release(facts, holder)))}
        return {"lease": _whole(runtime.decide(lambda f: leases.acquire(f, holder, args.span)))}

    def _intent(self, args: Namespace, word: str) -> Answer:
        from turnproof_ref.surfaces.intent.commands import intent_command

        if word == "start":
            Runtime.open_or_create(args.dir.absolute(), args.items[0]).close()
        return intent_command(self._runtime(args.dir), args, word)

    def _work(self, args: Namespace, word: str) -> Answer:
        from turnproof_ref.surfaces.intent.commands import work_command

        return work_command(self._runtime(args.dir), args, word)

    def _receipt(self, args: Namespace, rule: Callable[[Facts, Turn], Decided[Receipt]]) -> Answer:
        def under_its_lease(facts: Facts, turn: Turn) -> Decided[Receipt]:
            return leases.fenced(facts, args.todo, getattr(args, "epoch", None), rule(facts, turn))

        runtime = self._runtime(args.dir)
        receipt = runtime.decide_in_turn(self._agent(args), args.turn, under_its_lease)
        return {"replayed": receipt.replayed, "effect": _whole(receipt.effect)}

    def _agent(self, args: Namespace) -> str:
        return only_agent(self._runtime(args.dir), args.agent, "--agent")

    def _runtime(self, folder: Path) -> Runtime:
        if self._open is None or self._open.folder != folder.absolute():
            self.close()
            self._open = Runtime.open(folder.absolute())
        return self._open


def _draft(args: Namespace, now: datetime) -> Todo:
    due = None if args.due is None else _time(args.due, now)
    schedule = {"every": args.every, "due": due, "probe": args.probe}
    given = {field: value for field, value in schedule.items() if value is not None}
    if given and args.kind != "monitor":
        raise BadUsage("Only a Monitor has --every, --due and --probe.", "Add --kind monitor.")
    status: Any = "blocked" if args.blocked else "open"
    return Todo(id="", text=args.text, kind=args.kind, agent=args.agent, status=status, **given)


def _changes(args: Namespace, word: str, now: datetime) -> dict[str, object]:
    wanted = {
        "status": _STATUS_AFTER.get(word),
        "reason": getattr(args, "reason", None),
        "waits_for": getattr(args, "waits_for", None),
        "agent": getattr(args, "to", None),
        "probe": getattr(args, "probe", None),
        "due": _time(args.at, now) if word == "due" else None,
    }
    return {field: value for field, value in wanted.items() if value is not None}


def _time(when: datetime | int, now: datetime) -> datetime:
    moment = when if isinstance(when, datetime) else now + timedelta(seconds=when)
    return moment.replace(microsecond=0)


def _plain(part: object) -> object:
    """A long list comes item by item, so that it is never in memory twice."""
    if isinstance(part, Iterator):
        return list(map(msgspec.to_builtins, part))
    return msgspec.to_builtins(part)


def _whole(row: msgspec.Struct) -> Answer:
    """With the fields that are at their defaults, which a store leaves out."""
    return msgspec.structs.asdict(row)


def _brief(todo: Todo) -> Answer:
    return {
        "id": todo.id,
        "kind": todo.kind,
        "status": todo.status,
        "text": todo.text[:_SUMMARY_TEXT],
    }
