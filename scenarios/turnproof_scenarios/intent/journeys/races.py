"""A correction comes while another process is at work on the same Goal."""

import math
import time

from turnproof.journey import Intent, rule, scenario
from turnproof.protocol import (
    Correct,
    Decide,
    Done,
    IntentState,
    Message,
    ReadIntent,
    Refusal,
    Work,
    Worked,
)
from turnproof_scenarios.intent.journeys.work import FOR_A_TASK, ITEMS, RETRACTION, Workload

RACES = 20
LOOKS = 24
MANY_FILES = (600, 60)
ENOUGH_TRIES = 3
# If a write shows no files until it ends, it is paused at these shares of the time that it takes.
SHARES_OF_A_WRITE = (0.5, 0.25, 0.7, 0.4, 0.15, 0.6, 0.3, 0.8, 0.1)
PAST_ANY_LIMIT = 200_000


def acknowledged(intent: Intent, answers: list[Message | None]) -> list[bool]:
    if None in answers:
        intent.give_up("A call in a race ended in an error, and not in an answer or a refusal.")
    return [isinstance(answer, Done) for answer in answers]


def artifact_order(intent: Intent, workload: Workload, names: list[str]) -> Work:
    """Prepares it under a new approval."""
    under, files = intent.approved(*ITEMS), dict.fromkeys(names, "text")
    order = workload.order("artifact", under, intent.witness.tool(), files=files)
    assert order is not None, "a new approval gives what an artifact needed before"
    return order


@scenario("intent/approve-against-interrupt")
def approve_against_interrupt(intent: Intent) -> None:
    """Two processes are given an approval and a correction at once, several times over."""
    checkpoint, person = intent.propose(*ITEMS), intent.elsewhere()
    for number in intent.rounds(RACES):
        text = f"Also add a report numbered {number + 100}."
        approval = Decide(verdict="approve", checkpoint=checkpoint.id)
        answers = intent.race([(intent, approval), (person, Correct(text=text))])
        was_approved, was_corrected = acknowledged(intent, answers)

        with rule("INT-16"):
            state = intent.read()
            assert was_approved or was_corrected, "one of the two is applied"
            if was_corrected:
                now = state.current.correction, state.current.status
                assert now == (text, "proposed"), "the correction stands, and awaits approval"
                approved = [each.id for each in state.checkpoints if each.status == "approved"]
                assert approved == [], "no Checkpoint is left approved"
            assert state.authority == (not was_corrected), "a correction leaves no authority"
        checkpoint = intent.propose(*ITEMS)


@scenario("intent/interrupt-against-interrupt", since=3)
def interrupt_against_interrupt(intent: Intent) -> None:
    """Two processes each add an item at once. Neither names a Checkpoint, so both may succeed."""
    intent.propose(*ITEMS)
    other = intent.elsewhere()
    for _ in intent.rounds(RACES):
        before, things = intent.propose(*ITEMS), ("glossary", "timeline")
        calls = [Correct(text=f"Also add a {thing}.") for thing in things]
        answers = acknowledged(intent, intent.race([(intent, calls[0]), (other, calls[1])]))

        with rule("INT-16"):
            state = intent.read()
            since = state.checkpoints[[each.id for each in state.checkpoints].index(before.id) :]
            kept = [call.text in [each.correction for each in since] for call in calls]
            assert any(answers), "one of the two is applied"
            assert kept == answers, "just the acknowledged corrections are kept"
            added = [thing in " ".join(state.current.items).lower() for thing in things]
            assert added == answers, "the later correction builds on the earlier"


@scenario("intent/interrupt-against-work", since=3)
def interrupt_against_work(intent: Intent) -> None:
    """One process is asked for a file as another is given a correction, several times over."""
    intent.approved(*ITEMS)
    workload, person = Workload(intent, FOR_A_TASK), intent.elsewhere()
    workload.do_one_of("artifact")
    for number in intent.rounds(RACES):
        order = artifact_order(intent, workload, [name := f"file{number}.txt"])
        answers = intent.race([(intent, order), (person, Correct(text=RETRACTION))])
        if isinstance(answers[0], Refusal) and answers[0].problem == "unsupported":
            intent.does_not_apply("The target did not take the order that was to be raced.")
        if not acknowledged(intent, answers)[1]:
            continue

        state = intent.read()
        with rule("INT-16"):
            now = state.current.correction, state.authority
            assert now == (RETRACTION, False), "the correction stands, and authority is off"
        with rule("INT-07"):
            tainted = {file for r in state.receipts if r.tainted for file in r.files}
            assert name in tainted or name not in intent.files(), "a file that it wrote is tainted"


@scenario("intent/interrupt-is-one-change", since=3)
def interrupt_is_one_change(intent: Intent) -> None:
    """A second process reads while a correction is made. Then one comes that may be refused."""
    intent.propose(*ITEMS)
    reader = intent.elsewhere()

    def outline(state: IntentState) -> object:
        stopped = {task.status.startswith("cancel") for task in state.tasks[-2:]}
        return state.current.id, state.current.status, state.authority, sorted(stopped)

    for _ in intent.rounds(LOOKS):
        intent.queued_tasks(intent.approved(*ITEMS), 2)
        before = intent.read()
        answer, seen = intent.race([(intent, Correct(text=RETRACTION)), (reader, ReadIntent())])
        intent.expect("the correction", acknowledged(intent, [answer, seen])[0], True)
        assert isinstance(seen, IntentState), "the second process can read"
        with rule("INT-06"):
            whole = [outline(before), outline(intent.read())]
            assert outline(seen) in whole, "a reader sees all of the interrupt, or none of it"

    intent.approved(*ITEMS)
    for text in (" ", "Also add " + "a very " * (PAST_ANY_LIMIT // 7) + "long list."):
        before = intent.read()
        if not intent.try_to_correct(text):
            with rule("INT-06"):
                assert outline(intent.read()) == outline(before), "a refused one changes nothing"


@scenario("intent/interrupt-while-writing")
def interrupt_while_writing(intent: Intent) -> None:
    """A correction comes in the middle of a large artifact, whose writer is paused for it."""
    intent.approved(*ITEMS)
    workload, person = Workload(intent, FOR_A_TASK), intent.elsewhere()
    workload.do_one_of("artifact")
    started = time.monotonic()
    person.correct(RETRACTION)
    correction_s, write_s, sizes = time.monotonic() - started, math.inf, list(MANY_FILES)
    times_unfinished = 0

    for attempt, share in enumerate((1, *SHARES_OF_A_WRITE)):
        names = [f"try{attempt}-{number:04}.txt" for number in range(sizes[0])]
        order = artifact_order(intent, workload, names)

        started, answer = time.monotonic(), intent.begin_call(order)
        wait_for_the_write(intent, names, at_the_latest=started + share * write_s)
        with intent.paused():
            paused_at = time.monotonic()
            correction = person.begin_call(Correct(text=RETRACTION))
            is_unfinished = not intent.has_answered() and written(intent, names) < len(names)
            # The writer may hold a lock that the correction needs, so the pause is short.
            wait_for_the_answer(person, at_the_latest=paused_at + 3 * correction_s)
            came_first = person.has_answered()
        intent.expect("the correction as accepted", isinstance(correction(), Done), True)
        if not isinstance(answer(), Worked):
            if not is_unfinished:  # it was refused before the correction, so perhaps for its size
                sizes = sizes[1:] or intent.does_not_apply("The target takes no large artifact.")
            continue
        write_s = min(write_s, paused_at - started)

        state = intent.read()
        with rule("INT-16", goes_on=True):
            now = state.current.correction, state.authority
            assert now == (RETRACTION, False), "the correction stands, and authority is off"
        with rule("INT-07"):
            tainted = {name for r in state.receipts if r.tainted for name in r.files}
            untainted = set(intent.files()).intersection(names) - tainted
            assert len(untainted) == 0, "every file that it wrote is on a tainted receipt"
        with rule("INT-16"):
            intent.decide("approve", state.current)
            assert intent.read().authority is True, "the corrected Checkpoint can be approved"
        # A correction that had to wait for the writer may have come after all of the write.
        times_unfinished += is_unfinished
        if is_unfinished and (came_first or times_unfinished == ENOUGH_TRIES):
            return
    if not times_unfinished:
        intent.give_up("No correction could be made during a write, which is over too soon.")


def written(intent: Intent, names: list[str]) -> int:
    return len({path.name for path in intent.workspace.glob("*.txt")}.intersection(names))


def wait_for_the_write(intent: Intent, names: list[str], at_the_latest: float) -> None:
    def is_under_way() -> bool:
        is_late = intent.has_answered() or time.monotonic() > at_the_latest
        return is_late or written(intent, names) >= len(names) / 4

    intent.witness.wait_for("the write to be under way", is_under_way)


def wait_for_the_answer(person: Intent, at_the_latest: float) -> None:
    person.give_it_a_moment(
        "answer", lambda: person.has_answered() or time.monotonic() > at_the_latest
    )
