"""The answers of `turnproof-ref`, in words for a person."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from turnproof_ref.kernel.problems import Problem
from turnproof_ref.records import Reason

_SEE_LIST = "See `turnproof-ref todo list`."
_READ_IT = "Read the current one, and decide again."
EXPLANATIONS = {
    Problem.UNKNOWN_AGENT: ("The Goal has no such agent.", "See `turnproof-ref show`."),
    Problem.UNKNOWN_TODO: ("That Todo, or one that it depends on, does not exist.", _SEE_LIST),
    Problem.WRONG_KIND: (
        "That does not apply to this kind of Todo.",
        "Poll a Monitor; write back and spend an advancement Todo.",
    ),
    Problem.NOT_OWNER: (
        "The Todo is not this agent's to act on.",
        "Act as its owner, or hand it over with `todo assign`.",
    ),
    Problem.NOT_OPEN: ("The Todo is not open.", "If it is blocked or deferred, `restore` it."),
    Problem.WAITING: ("The Todo waits for another.", "Complete that one, or `restore` this one."),
    Problem.NOT_DUE: ("The Monitor is not due.", "Wait, or make it due with `todo due`."),
    Problem.GATED: ("A gate blocks this agent.", "The person lifts it with `todo done`."),
    Problem.QUOTA_SPENT: ("The Goal's quota is spent.", "Only Monitors can still be polled."),
    Problem.ALREADY_BOUND: ("The Turn is bound to another Todo.", "Use a new --turn."),
    Problem.NOT_BOUND: ("The Turn is not bound to that Todo.", "Run `guard` for the Turn first."),
    Problem.RETRY_DIFFERS: (
        "The Turn has already committed this step, with other content.",
        "Repeat the first request exactly, or use a new --turn.",
    ),
    Problem.PRIMARY_HELD: (
        "The Turn's own Todo is put aside, so no other Monitor can be polled in it.",
        "Restore that Todo, or use a new --turn.",
    ),
    Problem.WRITEBACK_MISSING: ("The Turn has no writeback yet.", "Run `writeback` first."),
    Problem.REASON_MISSING: (
        "The reason is blank, or still the placeholder.",
        "Say in --reason what you have verified.",
    ),
    Problem.NOT_HELD: ("The Todo is not blocked, deferred or waiting.", _SEE_LIST),
    Problem.WAIT_CYCLE: ("The Todos would wait for each other.", _SEE_LIST),
    Problem.SOFT_CLAIMS: ("This Goal has no hard leases.", "Go on without one."),
    Problem.LEASE_REQUIRED: ("This agent holds no live lease on it.", "Run `lease acquire`."),
    Problem.LEASE_HELD: (
        "A live lease is held on the Todo.",
        "Have its holder run `lease release`, or wait until it expires.",
    ),
    Problem.LEASE_LOST: (
        "The lease of that epoch has expired, or was given up.",
        "Drop what was done under it, and run `lease acquire` to begin again.",
    ),
    Problem.UNKNOWN_RUN: ("The Goal has no such Run.", "Start one with `run start FILE`."),
    Problem.ID_TAKEN: ("That Operation id was used for another request.", "Use a new one."),
    Problem.BLANK: ("The message is blank.", "Type something first."),
    Problem.TOO_LONG: ("The text is too long.", "Refer to a file instead."),
    Problem.BUSY: ("A Turn is under way.", "Wait for it, or interrupt it."),
    Problem.WRONG_STEP: ("This Step is the agent's.", "Wait for an interactive Step."),
    Problem.FINISHED: ("The Run is over.", "Start another."),
    Problem.HALTED: ("The Run is halted.", "Resume it first."),
    Problem.NOT_HALTED: ("The Run is not halted.", "See `turnproof-ref run show`."),
    Problem.NO_AGENT: ("No agent was given.", "Pass --agent COMMAND."),
    Problem.FENCED: ("Another process drives this Run.", "Use that one, or take the Run over."),
    Problem.NOT_LIVE: ("There is no such Turn under way.", "Nothing needs to be stopped."),
    Problem.NOT_ASKED: ("That request is no longer open.", "See `turnproof-ref run show`."),
    Problem.AGENT_UNAVAILABLE: ("The agent did not start.", "Check its command, then resume."),
    Problem.CONVERSATION_LOST: (
        "The agent cannot reload the conversation.",
        "Resume to go on in a new one.",
    ),
    Problem.STOPPED: ("It was stopped.", "Try again when you are ready."),
    Problem.TURN_FAILED: ("The Step's Turn failed.", "Resume to run the Step again."),
    Problem.OWNER_GONE: ("The process that drove the Run has ended.", "Resume it."),
    Problem.STORE: ("The Goal cannot be saved.", "Then try again."),
    Problem.NO_CHECKPOINT: ("The Goal has no Checkpoint.", "Make one with `intent start`."),
    Problem.UNAPPROVED: ("The Checkpoint is not approved.", "Approve it, or correct it."),
    Problem.STALE_CHECKPOINT: ("That Checkpoint is not the current one.", _READ_IT),
    Problem.STALE_HASH: ("That is not the current Checkpoint's intent hash.", _READ_IT),
    Problem.STALE_WORK: (
        "That was begun under a Checkpoint that is no longer in force.",
        "Begin it again under the current one.",
    ),
    Problem.REJECTED: ("That Checkpoint was rejected.", "Say what is wrong, as a correction."),
    Problem.BAD_EDIT: (
        "That edit does not fit the items, so nothing has changed.",
        "Name each item once, by its number. Leave no text blank, and keep within 100 items.",
    ),
    Problem.BAD_ITEMS: ("An intent has 1 to 100 items.", "Add one, or merge some."),
    Problem.UNKNOWN_WORK: (
        "There is no such task or artifact.",
        "See `turnproof-ref intent show`.",
    ),
    Problem.WRONG_STATE: (
        "The task or artifact is in no state for that.",
        "See `turnproof-ref intent show`.",
    ),
    Problem.NOT_ALLOWED: (
        "The Checkpoint's policy does not allow that command.",
        "Propose one that does, with `intent start --allow COMMAND`.",
    ),
    Problem.BAD_PATH: (
        "A file's path is not a plain one within the workspace.",
        "Use relative paths with /, and nothing under .git.",
    ),
}
_NEXT_IN_PHASE = {
    "poll_due": "Observe it, then run `poll`.",
    "work_due": "Do the work, then run `writeback` and `spend`.",
    "spend_due": "Its progress is recorded; run `spend`.",
}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def explained(reason: Reason) -> tuple[str, str]:
    """The cause and the next step."""
    cause, next_step = EXPLANATIONS[Problem(reason.problem)]
    return " ".join(filter(None, [cause, reason.detail])), next_step


def shell_line(words: Sequence[str]) -> str:
    """Double quotes hold a typed apostrophe, so the last word, the placeholder, gets those."""
    if sys.platform == "win32":
        quoted = [w if re.fullmatch(r"[\w.:\\/-]+", w) else f'"{w}"' for w in words[:-1]]
    else:
        import shlex

        quoted = [shlex.quote(word) for word in words[:-1]]
    return " ".join([*quoted, f'"{words[-1]}"'])


def describe(command: str, answer: dict[str, Any]) -> Iterator[str]:
    match command:
        case "init":
            agents = ", ".join(answer["goal"]["agents"])
            yield f"Made a Goal in {answer['folder']} on the {answer['store']} store, for: {agents}"
        case "join":
            yield f"Joined the Goal '{answer['goal']['objective']}' in {answer['folder']}"
        case "show":
            yield from _goal(answer)
        case _ if "summary_line" in answer:
            yield answer["summary_line"]
        case "guard":
            yield from _guidance(answer)
        case "todo list":
            yield from map(_todo, answer["todos"]) if answer["todos"] else ["No Todos."]
        case "todo remove":
            yield f"Removed {answer['todo']['id']}."
        case "lease release":
            yield f"Released {answer['lease']['todo']}."
        case "lease acquire":
            yield _lease(answer["lease"])
        case "poll" | "writeback" | "spend":
            yield f"{'Replayed' if answer['replayed'] else 'Committed'} {_effect(answer['effect'])}"
        case _:
            yield _todo(answer["todo"])


def _goal(answer: dict[str, Any]) -> Iterator[str]:
    goal = answer["goal"]
    yield goal["objective"]
    yield f"  agents: {', '.join(goal['agents'])}"
    yield f"  store:  {answer['store']}, {'hard leases' if goal['hard_leases'] else 'soft claims'}"
    yield f"  spent:  {goal['spent']}" + ("" if goal["quota"] is None else f" of {goal['quota']}")
    for title, lines in [
        ("Todos", [_todo(todo) for todo in answer["todos"]]),
        ("Leases", [_lease(lease) for lease in answer["leases"]]),
        ("Runs", [f"{r['id']:8} {r['state']:9} {r['title']}" for r in answer["runs"]]),
        ("History", [f"{_time(e['at'])}  {_effect(e)}" for e in answer["effects"]]),
    ]:
        if lines:
            yield from ["", title, *(f"  {line}" for line in lines)]


def _guidance(answer: dict[str, Any]) -> Iterator[str]:
    action, bound = answer["action"], answer["bound"]
    if action == "quiet":
        yield "quiet: nothing is due."
    elif action == "run":
        yield f"run: the Turn is bound to {bound}. {_NEXT_IN_PHASE[answer['phase']]}"
    elif action == "settled":
        yield f"settled: the Turn is done with {bound}. More work needs a new --turn."
    elif action == "hold":
        yield f"hold: {' '.join(EXPLANATIONS[Problem(answer['held_by'])])}"
    else:
        yield f"recover: {bound} is blocked or waiting, and the Turn may do nothing else."
        yield "Once you have verified that it can go on, put in the reason and run:"
        yield f"  {answer['recovery']['command']}"
    if (summary := answer["summary"])["todos"]:
        yield from ["", *(f"  {_todo(todo)}" for todo in summary["todos"])]
    if summary["omitted"]:
        yield f"  and {summary['omitted']} more"


def _todo(todo: dict[str, Any]) -> str:
    due = todo["kind"] == "monitor" and "due" in todo
    notes = [
        todo.get("agent"),
        f"due {_time(todo['due'] or 'now')}" if due else None,
        todo.get("waits_for") and f"waits for {todo['waits_for']}",
        todo.get("reason"),
        todo.get("probe") and f"probe: {todo['probe']}",
    ]
    said = "; ".join(filter(None, notes))
    line = f"{todo['id']:8} {todo['kind']:11} {todo['status']:8} {todo['text']}"
    return f"{line}  ({said})" if said else line


def _lease(lease: dict[str, Any]) -> str:
    until = f"until {_time(lease['expires'])}, in epoch {lease['epoch']}"
    return f"{lease['todo']} is leased to {lease['agent']} {until}."


def _effect(effect: dict[str, Any]) -> str:
    result = f": {effect['result']}" if effect["result"] else ""
    successor = f", which added {effect['successor']}" if effect["successor"] else ""
    return f"{effect['id']}{result}{successor}"


def _time(moment: str) -> str:
    return re.sub(r"\.\d+", "", moment)
