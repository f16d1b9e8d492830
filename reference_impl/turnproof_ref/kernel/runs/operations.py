"""What a client's request does to a Run. Each settles once, and a repeat gets the same answer."""

from collections.abc import Callable

from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_turn
from turnproof_ref.kernel.facts import Decided
from turnproof_ref.kernel.intent import checkpoints
from turnproof_ref.kernel.intent.lock import bar_of_lock
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.runs.scene import (
    Line,
    Scene,
    applied,
    claimed,
    is_fenced,
    is_finished,
    not_applied,
    pending,
    with_lines,
)
from turnproof_ref.kernel.runs.steps import advanced, at_agent_step
from turnproof_ref.kernel.runs.turns import ended, has_lost_authority
from turnproof_ref.records import Action, Operation, Reason, Request, Run, Write

MAX_MESSAGE = 1_000_000

_TAKEN_OVER = "Another process took the Run over."
_FRESH_START = "The agent starts a new conversation, without what was said above."


def operate(scene: Scene, request: Request) -> Decided[Operation]:
    run = scene.run
    waiting = (pending(run, other) for other in run.waiting if other.id == request.id)
    if earlier := scene.earlier or next(waiting, None):
        return Decided(replayed(earlier, run.id, request))
    try:
        return _ACTIONS[request.action](scene, request)
    except Refused as refused:
        operation = not_applied(run.id, request, Reason(refused.problem))
        stays_out = refused.problem in (Problem.FENCED, Problem.TOO_LONG)
        return Decided(operation, () if stays_out else (operation,))


def replayed(earlier: Operation, run_id: str, request: Request) -> Operation:
    if (earlier.run, earlier.request) != (run_id, request):
        raise Refused(Problem.ID_TAKEN)
    return earlier


def bar_to_persons_move(scene: Scene) -> Problem | None:
    run = scene.run
    if is_finished(run):
        return Problem.FINISHED
    if at_agent_step(run):
        return Problem.WRONG_STEP
    if is_fenced(scene):
        return Problem.FENCED
    if run.live is not None or scene.caller.preparing:
        return Problem.BUSY
    return bar_of_lock(scene.facts) or (Problem.HALTED if run.state == "halted" else None)


def _send(scene: Scene, request: Request) -> Decided[Operation]:
    """It stays pending while the agent is prepared. Only admission applies it."""
    text = request.text or ""
    if not text.strip():
        raise Refused(Problem.BLANK)
    if len(text) > MAX_MESSAGE:
        raise Refused(Problem.TOO_LONG)
    refuse_on(bar_to_persons_move(scene))
    if not scene.caller.has_agent:
        raise Refused(Problem.NO_AGENT)
    refuse_on(bar_to_turn(scene.facts, scene.run.agent))
    run = claimed(scene)
    return Decided(pending(run, request), () if run == scene.run else (run,))


def _interrupt(scene: Scene, request: Request) -> Decided[Operation]:
    run = scene.run
    if scene.caller.preparing and request.target is None:
        return _done(run, request)
    if run.live is None or request.target not in (None, run.live):
        raise Refused(Problem.NOT_LIVE)
    return _when_the_turn_ends(run, request)


def _cancel(scene: Scene, request: Request) -> Decided[Operation]:
    run = scene.run
    if is_finished(run):
        raise Refused(Problem.FINISHED)
    if run.live is not None:
        return _when_the_turn_ends(run, request)
    return _done(replace(run, state="cancelled", reason=None), request)


def _answer(scene: Scene, request: Request) -> Decided[Operation]:
    run, allowed = scene.run, request.action == "allow"
    asked = [p for p in run.permissions if p.id == request.target and p.allowed is None]
    if not asked or run.waiting or has_lost_authority(scene):
        raise Refused(Problem.NOT_ASKED)
    answered = (replace(p, allowed=allowed) if p in asked else p for p in run.permissions)
    run = replace(run, permissions=tuple(answered))
    return _done(run, request, [("notice", "Allowed." if allowed else "Denied.")])


def _end(scene: Scene, request: Request) -> Decided[Operation]:
    refuse_on(bar_to_persons_move(scene))
    run, heading = advanced(claimed(scene))
    return _done(run, request, heading)


def _resume(scene: Scene, request: Request) -> Decided[Operation]:
    run = claimed(scene)
    if run.state != "halted":
        raise Refused(Problem.FINISHED if is_finished(run) else Problem.NOT_HALTED)
    lost = run.reason is not None and run.reason.problem == Problem.CONVERSATION_LOST
    run = replace(run, state="active", reason=None, conversation=None if lost else run.conversation)
    return _done(run, request, [("notice", _FRESH_START)] if lost else [])


def _take_over(scene: Scene, request: Request) -> Decided[Operation]:
    if is_finished(scene.run):
        raise Refused(Problem.FINISHED)
    run = replace(scene.run, owner=scene.caller.token)
    if run.live is None or run == scene.run:
        return _done(run, request)
    run, lines, writes = ended(run, scene.turn, "failed", _TAKEN_OVER)
    operation = applied(run, request)
    return Decided(operation, (*with_lines(run, lines, scene.turn.id), *writes, operation))


def _approve(scene: Scene, request: Request) -> Decided[Operation]:
    decided = checkpoints.approve(scene.facts, request.target or "", request.text)
    return _with_writes(_done(scene.run, request), decided.writes)


def _correct(scene: Scene, request: Request) -> Decided[Operation]:
    text = request.text or ""
    decided = checkpoints.correct(scene.facts, scene.previous, text, request.target)
    return _with_writes(
        _done(scene.run, request, [("notice", f"Correction: {text}")]), decided.writes
    )


def _with_writes(decided: Decided[Operation], writes: tuple[Write, ...]) -> Decided[Operation]:
    return Decided(decided.result, (*decided.writes, *writes))


def _when_the_turn_ends(run: Run, request: Request) -> Decided[Operation]:
    return Decided(pending(run, request), (replace(run, waiting=(*run.waiting, request)),))


def _done(run: Run, request: Request, lines: list[Line] | None = None) -> Decided[Operation]:
    operation = applied(run, request)
    return Decided(operation, (*with_lines(run, lines or [], run.live), operation))


_ACTIONS: dict[Action, Callable[[Scene, Request], Decided[Operation]]] = {
    "send": _send,
    "interrupt": _interrupt,
    "cancel": _cancel,
    "allow": _answer,
    "deny": _answer,
    "end": _end,
    "resume": _resume,
    "take_over": _take_over,
    "approve": _approve,
    "correct": _correct,
}
