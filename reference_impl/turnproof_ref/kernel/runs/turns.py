"""A Run's Turn, from its admission to its outcome."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_turn
from turnproof_ref.kernel.facts import Decided
from turnproof_ref.kernel.intent.lock import bar_to_going_on, stamp
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.runs.scene import (
    Line,
    Scene,
    applied,
    carrying,
    is_finished,
    not_applied,
    owned,
    with_lines,
)
from turnproof_ref.kernel.runs.steps import advanced, at_agent_step, awaits_agent, halted
from turnproof_ref.records import Operation, Outcome, Permission, Reason, Request, Run, Turn, Write

_CORRECTED = "Its Checkpoint is no longer in force."
_GONE = "The runtime ended while this Turn was live."


def admit(scene: Scene, send: Request | None, conversation: str) -> Decided[tuple[str, str]]:
    """One commit makes the Turn live and settles its send. It gives the Turn, and its prompt."""
    run, turn = owned(scene), replace(scene.turn, checkpoint=stamp(scene.facts))
    if run.state != "active":
        raise Refused(Problem.FINISHED if is_finished(run) else Problem.HALTED)
    refuse_on(bar_to_turn(scene.facts, run.agent))
    line: Line = ("person", send.text or "") if send else ("prompt", run.steps[run.step].prompt)
    run = replace(run, live=turn.id, checkpoint=turn.checkpoint)
    run = replace(run, turns=run.turns + 1, conversation=conversation)
    settled = [applied(run, send)] if send else []
    return Decided((turn.id, line[1]), (turn, *with_lines(run, [line], turn.id), *settled))


def turn_away(scene: Scene, send: Request | None, reason: Reason) -> Decided[None]:
    """The Turn was never admitted. Unless the person can simply send again, the Run halts."""
    run = owned(scene)
    broken = reason.problem in (Problem.AGENT_UNAVAILABLE, Problem.CONVERSATION_LOST)
    if run.state == "active" and (broken or send is None):
        run = halted(run, reason)
    settled = [not_applied(run.id, send, reason)] if send else []
    return Decided(None, (run, *settled))


def record(scene: Scene, turn: str | None, lines: Sequence[Line]) -> Decided[None]:
    return Decided(None, with_lines(carrying(scene, turn), lines, turn))


def ask(scene: Scene, turn: str | None, call: str) -> Decided[str]:
    """An id is never used twice, so that a late answer cannot reach a later request."""
    run = carrying(scene, turn)
    permission = Permission(f"ask-{run.asked + 1}", call)
    unanswered = [other for other in run.permissions if other.allowed is None]
    run = replace(run, asked=run.asked + 1, permissions=(*unanswered, permission))
    return Decided(permission.id, with_lines(run, [("notice", f"Asks to run: {call}")], run.live))


def end(scene: Scene, turn: str | None, outcome: Outcome, detail: str) -> Decided[None]:
    if has_lost_authority(scene):  # even if it finished before its owner heard
        outcome, detail = "cancelled", _CORRECTED
    run, lines, writes = ended(carrying(scene, turn), scene.turn, outcome, detail)
    return Decided(None, (*with_lines(run, lines, scene.turn.id), *writes))


def has_lost_authority(scene: Scene) -> bool:
    run = scene.run
    return run.live is not None and bar_to_going_on(scene.facts, run.checkpoint) is not None


def recover(scene: Scene) -> Decided[None]:
    """Nothing may read as running once its owner is gone. Nothing is run again, either."""
    run = scene.run
    if not scene.owner_is_alive and run.live is not None:
        run, lines, writes = ended(run, scene.turn, "failed", _GONE)
        run = replace(run, owner=None)  # one that was only cut off must find itself replaced
        return Decided(None, (*with_lines(run, lines, scene.turn.id), *writes))
    if not scene.owner_is_alive and awaits_agent(run):
        return Decided(None, (halted(run, Reason(Problem.OWNER_GONE)),))
    return Decided(None)


def ended(
    run: Run, turn: Turn, outcome: Outcome, detail: str
) -> tuple[Run, list[Line], list[Write]]:
    lines: list[Line] = [(outcome, detail)]
    waiting = run.waiting
    run = replace(run, live=None, permissions=(), waiting=())
    if any(request.action == "cancel" for request in waiting):
        run = replace(run, state="cancelled")
    elif at_agent_step(run) and outcome == "completed":
        run, heading = advanced(run)
        lines += heading
    elif at_agent_step(run):
        problem = Problem.STOPPED if outcome == "cancelled" else Problem.TURN_FAILED
        run = halted(run, Reason(problem, detail or None))
    settled = [_settled_by(outcome, run, request) for request in waiting]
    return run, lines, [replace(turn, outcome=outcome, checkpoint=run.checkpoint), *settled]


def _settled_by(outcome: Outcome, run: Run, request: Request) -> Operation:
    """An interrupt from another process may reach the owner after the Turn has ended by itself."""
    if request.action == "interrupt" and outcome != "cancelled":
        return not_applied(run.id, request, Reason(Problem.NOT_LIVE))
    return applied(run, request)
