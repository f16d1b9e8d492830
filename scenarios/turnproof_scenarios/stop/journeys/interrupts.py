"""What an interrupt stops, and what it leaves alone."""

import time
from functools import partial
from itertools import cycle

from turnproof.journey import Manner, Provider, Run, Tool, Turn, Variant, rule, scenario
from turnproof.protocol import RunState
from turnproof.witness.tools import OUT_OF_THE_GROUP
from turnproof_scenarios.stop.rules import ACP_CANCEL

MANNERS = (
    Variant("polite", adds=("STOP-01",)),
    Variant("stubborn", adds=("STOP-01",)),
    Variant("detached", adds=("STOP-02",)),
    *(Variant(m, adds=("STOP-01",), since=4) for m in ("stubborn-child", "orphan", "exited-shell")),
    Variant("restarter", adds=("STOP-01",), since=4),
    *(Variant(manner, adds=("STOP-02",), since=4) for manner in ("daemon", "unmarked")),
)
WAYS = (
    Variant("unnamed"),
    Variant("cancel", of="interactive"),
    Variant("shutdown", of="interactive"),
    Variant("another-process", needs=("takeover",)),
)
# A stop may race with the report of it, which any shape shows. So only some are tried often.
TRIES = {"polite": 4, "stubborn": 4, "detached": 4}
TRIES_WITH_NO_GAP = 30  # a race that is lost one time in four is then missed once in 5,000 runs
# A runtime may lose a stop only once it has read the message, and before it has begun the Turn.
_GAPS_S = (0, 0.0005, 0.001, 0.002, 0, 0.004, 0.008, 0.016)


def has_ended(turns: int, state: RunState) -> bool:
    return len(state.turns) >= turns and state.live is None


def let_it_settle(run: Run) -> None:
    """Some targets kill a command in its first moments, and spare it as background work later."""
    run.give_it_a_moment("take the tool for a long one")


@scenario("stop/tool-processes", MANNERS, one_store=True)
def tool_processes(run: Run, provider: Provider, manner: Manner) -> None:
    """A tool and its child are running. Once the Turn reads as over, the test asks if they are."""
    run.start()
    tries = TRIES.get(manner, 1)
    for number, attempt in enumerate(run.tries(tries), 1):
        with attempt:
            run.resume_if_halted()
            turn = run.begin()
            tool = run.witness.tool(manner)
            run.run_tool(turn, tool)
            run.expect("the processes at first", run.witness.survivors(tool), tool.roles)
            if manner == "exited-shell":
                run.witness.let_it_succeed(tool, "child")
            if number == tries:
                let_it_settle(run)
            if manner != "exited-shell":
                run.expect("the processes before", run.witness.survivors(tool), tool.roles)
            elif run.witness.survivors(tool) != ["grandchild"]:
                run.does_not_apply("The target ends what a command leaves behind when it exits.")

            run.interrupt(turn)
            run.outcome(turn)

            if manner == "exited-shell":
                _need_the_call_to_be_running(provider, turn)
            if manner in OUT_OF_THE_GROUP:
                with rule("STOP-02"):
                    run.witness.expect_gone("the descendant that left the group is gone", tool)
                continue
            if manner == "polite" and tool.is_a_process:
                with rule("STOP-01", goes_on=True, protocols=ACP_CANCEL):
                    run.witness.expect_gone("the command itself is gone", tool, "child")
            with rule("STOP-01"):
                run.witness.expect_gone(_work_of(tool), tool)


def _need_the_call_to_be_running(provider: Provider, turn: Turn) -> None:
    """What a call leaves behind after its result is background work, which a stop may spare."""
    if provider.requests_after(turn):
        provider.does_not_apply("The target takes a call for ended once its shell has exited.")


def _work_of(tool: Tool) -> str:
    if tool.is_a_process:
        return "the tool's processes are gone"
    return "no work goes on after the Turn read as stopped"


@scenario("stop/model-connection", ("before-first-byte", "mid-stream"))
def model_connection(run: Run, when: str) -> None:
    """The model never finishes its answer, so only the target can end the request."""
    run.start()
    turn = run.begin()
    if when == "mid-stream":
        turn.say("Half of it.")
        turn.wait_until_sent()

    run.interrupt(turn)
    with rule("STOP-04", goes_on=True, timed=True):
        assert run.outcome(turn) == "cancelled", "the Turn ends as cancelled"
        run.need_the_targets_own_word()
    with rule("STOP-03", goes_on=True):
        turn.wait_until_disconnected()

    turn.finish()  # too late
    run.resume_if_halted()
    run.whole_turn()
    with rule("STOP-04", protocols=()):
        assert run.outcomes_seen[turn.id] == {"cancelled"}, "it never showed another outcome"
        assert run.read().outcomes == ["cancelled", "completed"], (
            "it stays cancelled, and the next Turn completes"
        )


@scenario("stop/interrupt-with-no-gap", one_store=True)
def interrupt_with_no_gap(run: Run) -> None:
    """An interrupt follows its send at once, right after a Turn, several times over."""
    run.start()
    for attempt, gap_s in zip(run.tries(TRIES_WITH_NO_GAP), cycle(_GAPS_S)):
        with attempt:
            run.resume_if_halted()
            run.whole_turn()
            turns_before = len(run.read().turns)
            text = run.witness.message()
            send = run.send(text)
            time.sleep(gap_s)
            stop = run.interrupt()

            if run.settled(stop).status == "not-applied":  # it came too early, and said so
                run.interrupt(run.turn_of(text, send))
            with rule("STOP-04", timed=True):
                admitted = run.settled(send).status == "applied"
                state = run.until("the Turn to end", partial(has_ended, turns_before + admitted))
                run.need_the_targets_own_word()
                assert set(state.outcomes[turns_before:]) <= {"cancelled"}, (
                    "the Turn ends as cancelled"
                )
                # With no Turn to judge, the send must really have gone nowhere.
                assert len(state.turns) > turns_before or run.witness.times_heard(text) == 0, (
                    "a send with no Turn never reached the model"
                )


@scenario("stop/stale-interrupt", ("while-idle", "for-ended-turn", "repeated"))
def stale_interrupt(run: Run, kind: str) -> None:
    """An interrupt that has no live Turn to stop is not kept for the next one."""
    run.start()
    if kind == "repeated":
        earlier = run.begin()
        run.interrupt(earlier)
        run.outcome(earlier)
        run.resume_if_halted()
    else:
        earlier = run.whole_turn()

    run.settled(run.interrupt(None if kind == "while-idle" else earlier))
    with rule("STOP-05"):
        turn = run.begin()
        if kind != "while-idle":
            run.settled(run.interrupt(earlier))
        turn.finish()
        assert run.outcome(turn) == "completed", "the next Turn completes"


@scenario("stop/interrupt-at-the-start", one_store=True, since=4)
def interrupt_at_the_start(run: Run) -> None:
    """An interrupt comes before the conversation's first message."""
    run.start()
    run.settled(run.interrupt())

    with rule("STOP-05"):
        (turn := run.begin()).finish()
        assert run.outcome(turn) == "completed", "the first Turn completes"


@scenario("stop/stale-interrupt-after-a-send", one_store=True, since=3)
def stale_interrupt_after_a_send(run: Run) -> None:
    """An interrupt for the Turn that was stopped follows the next send with no gap."""
    run.start()
    earlier, text = run.begin(), run.witness.message()
    run.interrupt(earlier)
    run.outcome(earlier)
    run.resume_if_halted()

    send, stale = run.send(text), run.interrupt(earlier)
    if (reason := run.settled(stale).reason) and reason.problem == "unsupported":
        run.does_not_apply("The target's interrupt cannot name a Turn that has ended.")
    with rule("STOP-05"):
        turn = run.turn_of(text, send)
        turn.finish()
        assert run.outcome(turn) == "completed", "the next Turn completes"


@scenario("stop/other-ways-to-stop", WAYS, one_store=True, since=3)
def other_ways_to_stop(run: Run, way: str) -> None:
    """In a later Turn a stubborn tool is running, and the stop is no interrupt that names it."""
    run.start()
    run.whole_turn()
    turn, tool = run.begin(), run.witness.tool("stubborn")
    run.run_tool(turn, tool)
    let_it_settle(run)
    run.expect("the processes before", run.witness.survivors(tool), ["child", "grandchild"])

    if way == "shutdown":
        run.reopen()
    elif way == "cancel":
        run.steer("cancel")
    elif way == "unnamed":
        run.interrupt()
    elif (other := run.elsewhere()).settled(other.interrupt(turn)).status != "applied":
        run.does_not_apply("The target takes no interrupt from a process that is not the owner.")

    outcome = run.outcome(turn)
    with rule("STOP-01", goes_on=True):
        run.witness.expect_gone("the tool's processes are gone", tool)
    with rule("STOP-04"):
        endings = ("cancelled", "failed") if way == "shutdown" else ("cancelled",)
        assert outcome in endings, "the Turn ends as cancelled"
