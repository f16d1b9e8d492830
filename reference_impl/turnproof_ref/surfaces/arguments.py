"""The grammar of `turnproof-ref`. It uses argparse, as Click would slow every call by a half."""

import argparse
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import get_args

import turnproof_ref
from turnproof_ref.app.runtime import STORES
from turnproof_ref.records import Kind
from turnproof_ref.surfaces.values import (
    command_line,
    counting_number,
    line,
    moment,
    name,
    path,
    port,
    schema,
    span,
    text,
    url,
    whole_number,
    words,
)

_AddCommand = Callable[[str, str], argparse.ArgumentParser]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    group = next((build for names, build in _GROUPS if argv and argv[0] in names), None)
    return _parser(group).parse_args(argv)


@cache
def _parser(only: Callable[[_AddCommand], None] | None) -> argparse.ArgumentParser:
    """Building every command would take a fifth of each call's time, so one group will do."""
    top = argparse.ArgumentParser(
        prog="turnproof-ref",
        description="turnproof's reference runtime: a Goal, its Todos, its Turns and its Runs.",
        epilog="Exit status: 0 done, 1 refused, 2 bad usage, 3 the Goal cannot be read or written.",
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {turnproof_ref.__version__}")
    _add_common(top, folder=Path(), as_json=False)
    command = _commands_of(top)
    for build in [only] if only else [build for _, build in _GROUPS]:
        build(command)
    return top


def _add_goal_commands(command: _AddCommand) -> None:
    init = command("init", "Make a Goal in the folder.")
    init.add_argument("objective", type=text)
    init.add_argument("--agent", type=name, action="append", help="repeat for each agent")
    init.add_argument("--store", type=str.lower, choices=STORES, default="sqlite")
    init.add_argument("--schema", type=schema, help="on postgres (default: a new one)")
    init.add_argument("--hard-leases", action="store_true", help="execution needs a live lease")
    init.add_argument("--quota", type=whole_number, help="how many advancement Turns may be spent")
    join = command("join", "Work from this folder on a Goal that is in PostgreSQL.")
    join.add_argument("schema", type=schema)
    command("show", "Show the Goal with its Todos, leases and history.")


def _add_resident_commands(command: _AddCommand) -> None:
    heartbeat = command("heartbeat", "Probe due Monitors, and hand what changed to the agent.")
    _add_agent_command(heartbeat, "with none, successors stay open", required=False)
    heartbeat.add_argument("--as", dest="name", type=name, help="default: the Goal's only agent")
    heartbeat.add_argument("--once", action="store_true", help="only what is due now")
    heartbeat.add_argument("--probe-limit", type=span, default="1m", help="default: 1m")
    command("serve", "Serve the steering page and its API on loopback.").add_argument(
        "--port", type=port, default=0, help="default: any that is free"
    )
    command("adapter", "Speak turnproof's protocol on stdin and stdout.")
    workbench = command("workbench", "Work with an agent in the terminal.")
    workbench.add_argument("file", type=Path, nargs="?", help="start a Run of these Steps")
    _add_agent_command(workbench, "default: a demonstration", required=False)
    _add_run(workbench)


def _add_coding_agent(command: _AddCommand) -> None:
    agent = command("agent", "Be a coding agent that speaks ACP on stdin and stdout.")
    agent.epilog = "Its key is in OPENAI_API_KEY, or for anthropic in ANTHROPIC_API_KEY."
    agent.add_argument("--url", type=url, required=True, help="the provider's, up to its /v1")
    agent.add_argument("--model", type=text, required=True)
    agent.add_argument("--api", type=str.lower, choices=("chat", "anthropic"), default="chat")
    agent.add_argument("--thinking", type=whole_number, default=0, help="tokens, on anthropic")
    agent.add_argument("--step-limit", type=counting_number, default=100, help="answers in a Turn")
    agent.add_argument("--stream-timeout", type=span, default="5m", help="of silence (default: 5m)")
    agent.add_argument("--context-window", type=counting_number, default=200_000, help="in tokens")
    agent.add_argument("--conversations", type=path, help="default: in your data folder")


def _add_lease_commands(top: _AddCommand) -> None:
    command = _commands_of(top("lease", "Take or give up a hard lease."), "lease ")
    acquire = _about_todo(command("acquire", "Take a lease, or renew it."))
    acquire.add_argument("--for", dest="span", type=span, default="15m", help="default: 15m")
    for leasing in (acquire, _about_todo(command("release", "Give a lease up."))):
        leasing.add_argument("--token", type=name, help="tells two holders of one agent apart")


def _add_todo_commands(top: _AddCommand) -> None:
    command = _commands_of(top("todo", "Add, list and change Todos."), "todo ")
    add = command("add", "Add a Todo.")
    add.add_argument("text", type=text)
    add.add_argument("--kind", type=str.lower, choices=get_args(Kind), default="advancement")
    add.add_argument("--agent", type=name, help="its owner, or the agent that a gate blocks")
    add.add_argument("--every", type=span, help="a Monitor's cadence (default: 1h)")
    add.add_argument("--due", type=moment, help="when a Monitor is first due (default: now)")
    add.add_argument("--probe", type=command_line, metavar="COMMAND", help="for `heartbeat` to run")
    add.add_argument("--blocked", action="store_true")
    command("list", "List the Todos.")

    def change(word: str, summary: str) -> argparse.ArgumentParser:
        return _about_todo(command(word, summary), "act as this agent, and not as the person")

    for held in (change("block", "Block a Todo."), change("defer", "Put a Todo off.")):
        held.add_argument("--reason", type=text)
        held.add_argument("--waits-for", type=name, metavar="TODO")
    change("wait", "Have a Todo wait until another is done.").add_argument(
        "--for", dest="waits_for", type=name, metavar="TODO", required=True
    )
    change("due", "Set when a Monitor is due.").add_argument("--at", type=moment, default=0)
    change("probe", "Set the command that observes a Monitor.").add_argument(
        "probe", type=command_line, metavar="COMMAND"
    )
    change("assign", "Hand a Todo to an agent.").add_argument("--to", type=name, required=True)
    change("done", "Complete a Todo, or lift a gate.")
    change("archive", "Keep a Todo only for the record.")
    change("remove", "Delete a Todo.")


def _add_turn_commands(command: _AddCommand) -> None:
    guard = command("guard", "Open or re-enter a Turn, and see what may happen in it.")
    guard.add_argument("--bind", type=name, metavar="TODO", help="default: the next ready Todo")
    _add_agent(guard)
    poll = _about_todo(command("poll", "Record what a Monitor observed."))
    poll.add_argument("--result", type=text, required=True, help="a hash of what was observed")
    poll.add_argument("--successor", type=text, help="it is a material change: add this Todo")
    writeback = _about_todo(command("writeback", "Record an advancement Turn's progress."))
    writeback.add_argument("--note", type=text)
    spend = _about_todo(command("spend", "Debit the quota, which settles an advancement Turn."))
    for executing in (poll, writeback):
        executing.add_argument("--epoch", type=whole_number, help="refuse under any other lease")
    for in_turn in (guard, poll, writeback, spend):
        in_turn.add_argument("--turn", type=name, required=True, help="an id of your choice")
    restore = _about_todo(command("restore", "Reopen a blocked, deferred or waiting Todo."))
    restore.add_argument("--reason", type=line, required=True, help="what you have verified")


def _add_intent_commands(top: _AddCommand) -> None:
    command = _commands_of(top("intent", "Approve and correct."), "intent ")
    start = command("start", "Propose what is wanted. Nothing runs until it is approved.")
    start.add_argument("items", type=text, nargs="+", metavar="ITEM")
    start.add_argument("--workspace", type=path, help="the first time only (default: workspace)")
    start.add_argument(
        "--allow", type=words, action="append", metavar="COMMAND",
        help="allow commands that start so, or * for any; repeat for each",
    )  # fmt: skip
    command("show", "Show the Checkpoint, and the work that was done.")
    approve = command("approve", "Let work begin.")
    approve.add_argument("--hash", type=name, help="refuse unless it has this intent hash")
    reject = command("reject", "Stop all work, until there is a correction.")
    dislike = command("dislike", "Stop all work, and propose the same items again.")
    for decision in (approve, reject, dislike):
        decision.add_argument("checkpoint", type=name, help="such as cp-1")
    correct = command("correct", "Stop all work, and propose a corrected Checkpoint.")
    correct.add_argument("text", help="in your own words")
    correct.add_argument("--checkpoint", type=name, help="refuse unless this is the current one")
    correct.add_argument("--override", metavar="JSON", help="a model's reading of the text")
    edit = command("edit", "Stop all work, and propose the items with these changes.")
    each = partial(edit.add_argument, type=text, action="append", default=[])
    each("--remove", metavar="N", help="an item's number; repeat for each")
    each("--reword", nargs=2, metavar=("N", "TEXT"), help="an item's number, and its new words")
    each("--add", metavar="TEXT", help="a new item")
    edit.add_argument("--checkpoint", type=name, help="refuse unless this is the current one")
    command("stop", "Stop all work, under whichever Checkpoint it runs.")
    command("gate", "Read APPROVE or CORRECT: lines, until the Checkpoint is approved.")
    command("classify", "Read JSON lines of intent and utterance, and say what each does.")


def _add_work_commands(top: _AddCommand) -> None:
    command = _commands_of(top("work", "Work under a Checkpoint."), "work ")

    def bound(word: str, summary: str) -> argparse.ArgumentParser:
        work = command(word, summary)
        work.add_argument("--checkpoint", type=name, required=True, help="the one you work under")
        work.add_argument("--hash", type=name, required=True, help="its intent hash")
        return work

    bound("plan", "Queue tasks.").add_argument("texts", type=text, nargs="+", metavar="TASK")
    bound("discover", "List the workspace.")
    bound("packet", "Send a task to the outbox, for a worker.").add_argument("task", type=name)
    artifact = bound("artifact", "Write files into the workspace.")
    artifact.add_argument("files", type=Path, help="a JSON file of paths and their text")
    verify = bound("verify", "Run a check. If it fails, a repair task is queued.")
    verify.add_argument("--artifact", type=name, help="the receipt of what is checked")
    for for_a_task in (artifact, verify):
        for_a_task.add_argument("--task", type=name)
    commit = bound("commit", "Commit an artifact's files with Git.")
    commit.add_argument("artifact", type=name, help="its receipt")
    commit.add_argument("--message", type=text, required=True)
    for running in (verify, bound("call", "Run a command.")):
        running.add_argument("words", type=words, metavar="COMMAND", help="in one pair of quotes")


def _add_run_commands(top: _AddCommand) -> None:
    command = _commands_of(top("run", "Start, follow and stop a Run."), "run ")
    start = command("start", "Start a Run, and drive it until it rests.")
    start.add_argument("file", type=Path, help="a TOML file of Steps")
    resume = _add_run(command("resume", "Drive a halted Run on."))
    resume.add_argument("--take-over", action="store_true", help="from the process that drives it")
    for driving in (start, resume):
        _add_agent_command(driving, "such as 'opencode acp'", required=True)
    _add_run(command("show", "Show a Run and its transcript."))
    _add_run(command("follow", "Show a Run as it goes, until it rests."))
    interrupt = _add_run(command("interrupt", "Stop the live Turn, and wait for it to end."))
    interrupt.add_argument("--turn", dest="target", type=text, help="only if it is this one")
    _add_run(command("cancel", "End a Run for good."))
    for word in ("allow", "deny"):
        answer = _add_run(command(word, f"{word.capitalize()} what the agent asks to run."))
        answer.add_argument("target", type=name, metavar="REQUEST", help="such as ask-1")


def _add_run(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    command.add_argument("--run", type=name, help="such as run-2 (default: the latest)")
    return command


def _add_agent_command(command: argparse.ArgumentParser, note: str, *, required: bool) -> None:
    summary = f"the command of an ACP agent ({note})"
    command.add_argument("--agent", type=words, required=required, metavar="COMMAND", help=summary)


def _commands_of(group: argparse.ArgumentParser, prefix: str = "") -> _AddCommand:
    subparsers = group.add_subparsers(required=True, metavar="COMMAND")

    def add(word: str, summary: str) -> argparse.ArgumentParser:
        command = subparsers.add_parser(word, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=prefix + word)
        _add_common(command, folder=argparse.SUPPRESS, as_json=argparse.SUPPRESS)
        return command

    return add


def _add_common(command: argparse.ArgumentParser, folder: object, as_json: object) -> None:
    command.add_argument("--dir", type=Path, default=folder, help="the Goal's folder (default: .)")
    command.add_argument("--json", action="store_true", default=as_json, help="print JSON")


def _about_todo(command: argparse.ArgumentParser, agent_help: str = "") -> argparse.ArgumentParser:
    command.add_argument("todo", type=name)
    _add_agent(command, agent_help)
    return command


def _add_agent(command: argparse.ArgumentParser, agent_help: str = "") -> None:
    command.add_argument("--agent", type=name, help=agent_help or "default: the Goal's only agent")


_GROUPS: list[tuple[tuple[str, ...], Callable[[_AddCommand], None]]] = [
    (("init", "join", "show"), _add_goal_commands),
    (("todo",), _add_todo_commands),
    (("guard", "poll", "writeback", "spend", "restore"), _add_turn_commands),
    (("lease",), _add_lease_commands),
    (("intent",), _add_intent_commands),
    (("work",), _add_work_commands),
    (("run",), _add_run_commands),
    (("agent",), _add_coding_agent),
    (("heartbeat", "serve", "adapter", "workbench"), _add_resident_commands),
]
