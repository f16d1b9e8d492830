"""A small correct runtime whose calls go through the real `CallLog`, and breaks to plant in it."""

from types import SimpleNamespace

from msgspec.structs import replace

from timelines import Script
from turnproof import protocol as p
from turnproof import timeline as t
from turnproof.session.wording import Wording
from turnproof.verbs.calls import CallLog
from turnproof.witness.agents import Prompted

READS = {"goal": p.Read(), "intent": p.ReadIntent(), "run": p.ReadRun()}
PERSONS_MOVE = (p.Offer(action="send"), p.Offer(action="end"))


class Runtime(Script):
    """Its readbacks are `goal`, `intent` and `run`. It starts with an approved Checkpoint."""

    def __init__(self):
        super().__init__()
        self.session = SimpleNamespace(
            start=SimpleNamespace(recording=self), recorder=SimpleNamespace(wording=Wording())
        )
        self.log = CallLog(self.session)
        self.log.follow(READS["goal"], p.Poll, p.Writeback, p.Spend, p.Acquire, p.Release)
        self.log.follow(READS["intent"], p.Decide, p.Correct, p.Work)
        self.log.follow(READS["run"], p.StartRun, p.Send, p.Interrupt, pushed=p.Projection)
        first = p.Checkpoint(id="cp", intent_hash="h", status="approved", items=("a",))
        self.goal = p.State(todos=(), records=(), quota_used=0)
        self.intent = p.IntentState(checkpoints=(first,), authority=True)
        self.run = p.RunState(status="blocked", offers=PERSONS_MOVE)
        self.read()

    @property
    def stamp(self):
        now = self.intent.current
        return {"checkpoint": now.id, "intent_hash": now.intent_hash}

    def verb(self, request, answer):
        self.wait(0.001)
        self.log.on_request(request)
        self.log.on_answer(request, answer)
        return request

    def read(self):
        for name, request in READS.items():
            self.verb(request, getattr(self, name))

    def put(self, name, **fields):
        setattr(self, name, replace(getattr(self, name), **fields))

    def append(self, name, field, *rows):
        self.put(name, **{field: (*getattr(getattr(self, name), field), *rows)})

    def edit(self, name, field, **fields):
        """Changes the last row of that list."""
        *rest, last = getattr(getattr(self, name), field)
        self.put(name, **{field: (*rest, replace(last, **fields))})

    def drop(self, name, field):
        self.put(name, **{field: getattr(getattr(self, name), field)[:-1]})

    def record(self, kind, turn, todo):
        place = {"agent": "alice", "turn": turn, "todo": todo}
        row = p.Record(kind=kind, effect=self.new_name("e{}"), **place, **self.stamp)
        self.append("goal", "records", row)
        return place

    def settle(self):
        turn = self.new_name("t{}")
        for kind, verb in [("writeback", p.Writeback), ("debit", p.Spend)]:
            self.verb(verb(**self.record(kind, turn, "task")), p.Effect(outcome="committed"))
        self.put("goal", quota_used=self.goal.quota_used + 1)

    def poll(self, successors=1):
        monitor, made = self.new_name("m{}"), [self.new_name("s{}") for _ in range(successors)]
        tasks = [p.Todo(id=name, kind="advancement", status="open") for name in made]
        polled = p.Todo(id=monitor, kind="monitor", status="open", generation=1)
        self.append("goal", "todos", polled, *tasks)
        poll = p.Poll(
            **self.record("poll", self.new_name("t{}"), monitor), result="r", successor="x"
        )
        self.verb(poll, p.Effect(outcome="committed", successors=tuple(made)))
        return self.verb(poll, p.Effect(outcome="replayed", successors=tuple(made)))

    def lease(self):
        holder = {"agent": "alice", "todo": self.new_name("l{}")}
        self.verb(p.Acquire(**holder, key="k"), p.Leased())
        self.append("goal", "leases", p.Lease(**holder))
        return p.Release(**holder, key="k")

    def lease_and_release(self):
        release = self.lease()
        self.read(), self.verb(release, p.Done()), self.drop("goal", "leases")

    def work(self, *, runs=True, **flaws):
        """A packet and a call. The flaws are in the packet."""
        task, tool, stamp = self.new_name("task{}"), self.new_name("job{:03}"), self.stamp
        self.append("intent", "tasks", p.Task(id=task, status="running", **stamp))
        packet = replace(p.Packet(task=task, items=self.intent.current.items, **stamp), **flaws)
        if runs:
            self.add(t.Answered(asked=None, allow=True)), self.start(tool, program=None)
        for kind, given, sent in [
            ("packet", {"task": task}, packet),
            ("call", {"command": (tool,)}, None),
        ]:
            receipt = p.Receipt(id=self.new_name("r{}"), kind=kind, outcome="done", **stamp)
            self.append("intent", "receipts", receipt)
            self.verb(
                p.Work(kind=kind, **given, **stamp), p.Worked(receipt=receipt.id, packet=sent)
            )

    def correct(self, *, verdict="approve"):
        """It adds an item, and after that verdict the new Checkpoint is approved."""
        old, item = self.intent.current, self.new_name("item {}")
        self.edit("intent", "checkpoints", status="rejected")
        new = p.Checkpoint(
            id=self.new_name("cp{}"), intent_hash=self.new_name("h{}"), status="proposed",
            items=(*old.items, item), correction=f"Add {item}", operation="ADD",
            difference=p.Difference(removed=(), retained=old.items, changed=()),
        )  # fmt: skip
        self.append("intent", "checkpoints", new)
        self.put("intent", tasks=tuple(replace(it, status="cancelled") for it in self.intent.tasks))
        for name, field in [("intent", "receipts"), ("goal", "records"), ("run", "turns")]:
            rows = getattr(getattr(self, name), field)
            self.put(name, **{field: tuple(replace(row, tainted=True) for row in rows)})
        self.verb(p.Correct(text=new.correction), p.Done())
        self.put("intent", authority=False), self.read()
        self.verb(p.Decide(verdict=verdict, checkpoint=new.id), p.Done())
        self.edit("intent", "checkpoints", status="approved"), self.put("intent", authority=True)

    def admit(self):
        name, message = self.new_name("o{}"), self.new_name("msg{:04}")
        self.verb(p.Send(operation=name, text=message), p.Operation(id=name, status="pending"))
        self.append("run", "operations", p.Operation(id=name, status="applied"))
        self.append("run", "transcript", p.Said(role="person", text=message))
        self.append("run", "turns", p.RunTurn(id=name, **self.stamp))
        self.put("run", status="running", offers=(p.Offer(action="interrupt", turn=name),))
        self.add(Prompted(message=message))

    def rest(self, outcome="completed"):
        self.edit("run", "turns", outcome=outcome)
        self.put("run", status="blocked", offers=PERSONS_MOVE)

    def converse(self):
        self.admit(), self.read(), self.rest()

    def refuse(self):
        send = p.Send(operation=self.new_name("o{}"), text=self.new_name("msg{:04}"))
        return self.verb(send, p.Refusal(problem="busy")).text

    def interrupt(self):
        stop = p.Interrupt(operation="stop", turn=self.run.live)
        self.verb(stop, p.Operation(id="stop", status="applied"))


STEPS = [
    Runtime.settle, Runtime.poll, Runtime.lease, Runtime.lease_and_release, Runtime.work,
    Runtime.correct, Runtime.converse, Runtime.refuse, Runtime.read,
]  # fmt: skip


def _after(*steps, then):
    """The steps are correct, and `then` changes what the next readback shows."""
    return lambda r: ([step(r) for step in steps], then(r))


def _edited(step, name, field, **fields):
    return _after(*step, then=lambda r: r.edit(name, field, **fields))


def _doubled(step, name, field):
    return _after(step, then=lambda r: r.append(name, field, getattr(getattr(r, name), field)[-1]))


def _lost(step, name, field):
    return _after(step, then=lambda r: r.drop(name, field))


def _same_identity(r):
    r.poll(), r.poll(), r.edit("goal", "records", effect=r.goal.records[-2].effect)


def _same_hash(r):
    r.correct()
    other = replace(r.intent.current, id="x", items=("b",), correction=None, status="proposed")
    r.append("intent", "checkpoints", other), r.put("intent", authority=False)


def _add_that_removes(r):
    r.correct()
    gone = p.Difference(removed=r.intent.current.items[:-1], retained=(), changed=())
    r.edit("intent", "checkpoints", items=("b",), intent_hash="other", difference=gone)


R = Runtime
RECORDS, QUOTA = "records_match_the_calls", "the_quota_used_is_the_debits"
POLLS, LEASES, CHAIN = "material_polls_add_up", "a_lease_has_one_holder", "checkpoints_add_up"
BOUND, WENT_OUT = "work_keeps_its_binding", "what_is_called_done_went_out"
MARKED, OFFERS = "rejected_work_stays_marked", "offers_fit_the_run"
SENDS, MIXED = "the_transcript_matches_the_sends", "records_and_turns_name_their_checkpoint"
APPROVALS = "only_the_person_approves"
_OTHER_SUCCESSOR = p.Effect(outcome="replayed", successors=("x",))
_FIRST = {"checkpoint": "cp", "intent_hash": "h"}
_NO_DIFFERENCE = p.Difference(removed=(), retained=(), changed=())

# For each break, the check that must find it and the rule that it must charge.
BREAKS = {
    "poll twice": (RECORDS, "MON-04", _doubled(R.poll, "goal", "records")),
    "poll lost": (RECORDS, "MON-03", _lost(R.poll, "goal", "records")),
    "record unasked": (RECORDS, "MON-25", lambda r: r.record("writeback", "x", "task")),
    "observation of a Todo": (RECORDS, "MON-01", lambda r: r.record("observation", "x", "task")),
    "one identity": (RECORDS, "MON-03", _same_identity),
    "quota drifts": (QUOTA, "MON-17", lambda r: r.put("goal", quota_used=r.goal.quota_used + 1)),
    "generation unasked": (POLLS, "MON-08", _edited([R.poll], "goal", "todos", generation=1)),
    "two successors": (POLLS, "MON-08", lambda r: r.poll(successors=2)),
    "successor lost": (POLLS, "MON-08", _lost(R.poll, "goal", "todos")),
    "replay differs": (POLLS, "MON-04", lambda r: r.verb(r.poll(), _OTHER_SUCCESSOR)),
    "two leases": (LEASES, "MON-26", _doubled(R.lease, "goal", "leases")),
    "other holder": (LEASES, "MON-26", _edited([R.lease], "goal", "leases", agent="bob")),
    "release ignored": (LEASES, "MON-26", lambda r: r.verb(r.lease(), p.Done())),
    "no authority": (CHAIN, "INT-05", lambda r: r.put("intent", authority=False)),
    "one hash": (CHAIN, "INT-14", _same_hash),
    "words lost": (CHAIN, "INT-08", _edited([R.correct], "intent", "checkpoints", correction="x")),
    "difference wrong": (
        CHAIN, "INT-08", _edited([R.correct], "intent", "checkpoints", difference=_NO_DIFFERENCE)
    ),
    "approves itself": (APPROVALS, "INT-08", lambda r: r.correct(verdict="dislike")),
    "add removes": (CHAIN, "INT-10", _add_that_removes),
    "other hash": (BOUND, "INT-03", _edited([R.work], "intent", "tasks", intent_hash="x")),
    "older binding": (
        BOUND, "INT-03",
        _edited([R.correct, R.work], "intent", "receipts", tainted=True, **_FIRST),
    ),
    "receipt lost": (BOUND, "INT-03", _lost(R.work, "intent", "receipts")),
    "old packet": (WENT_OUT, "INT-03", _after(R.correct, then=lambda r: r.work(checkpoint="cp"))),
    "other items": (WENT_OUT, "INT-03", lambda r: r.work(items=("x",))),
    "no packet": (WENT_OUT, "INT-03", lambda r: r.work(task=None)),
    "never ran": (WENT_OUT, "INT-03", lambda r: r.work(runs=False)),
    "taint fades": (
        MARKED, "INT-07", _edited([R.work, R.correct], "intent", "receipts", tainted=False)
    ),
    "task revives": (
        MARKED, "INT-06", _edited([R.work, R.correct], "intent", "tasks", status="queued")
    ),
    "send while halted": (OFFERS, "TURN-04", lambda r: r.put("run", status="halted")),
    "no interrupt": (OFFERS, "TURN-03", _after(R.admit, then=lambda r: r.put("run", offers=()))),
    "other Turn": (OFFERS, "TURN-03", _edited([R.admit], "run", "offers", turn="x")),
    "outlives its stop": (OFFERS, "TURN-08", _after(R.admit, then=R.interrupt)),
    "entry twice": (SENDS, "TURN-10", _doubled(R.converse, "run", "transcript")),
    "entry lost": (SENDS, "TURN-09", _lost(R.converse, "run", "transcript")),
    "Turn lost": (SENDS, "TURN-01", _lost(R.converse, "run", "turns")),
    "record unbound": (MIXED, "MIX-04", _edited([R.settle], "goal", "records", checkpoint=None)),
    "Turn rebound": (MIXED, "MIX-04", _edited([R.converse], "run", "turns", intent_hash="x")),
    "record clean": (
        MIXED, "INT-07", _edited([R.poll, R.correct], "goal", "records", tainted=False)
    ),
    "stopped Turn clean": (
        MIXED, "MIX-02",
        _edited([R.converse, R.correct], "run", "turns", outcome="cancelled", tainted=False),
    ),
}  # fmt: skip
