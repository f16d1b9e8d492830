"""The one table of verbs, from which the client, the server and the schema all work."""

from typing import NamedTuple

from turnproof.protocol import core, durability, intent, monitor, runs, screen


class Verb(NamedTuple):
    method: str
    params: type[core.Message]
    result: type[core.Message]


VERBS = (
    Verb("hello", core.Hello, core.Identity),
    Verb("open", core.Open, core.Done),
    Verb("close", core.Close, core.Done),
    Verb("add_todo", monitor.AddTodo, monitor.Added),
    Verb("change_todo", monitor.ChangeTodo, core.Done),
    Verb("guard", monitor.Guard, monitor.Decision),
    Verb("poll", monitor.Poll, monitor.Effect),
    Verb("writeback", monitor.Writeback, monitor.Effect),
    Verb("spend", monitor.Spend, monitor.Effect),
    Verb("restore", monitor.Restore, core.Done),
    Verb("acquire", monitor.Acquire, monitor.Leased),
    Verb("release", monitor.Release, core.Done),
    Verb("read", monitor.Read, monitor.State),
    Verb("start_run", runs.StartRun, core.Done),
    Verb("send", runs.Send, runs.Operation),
    Verb("interrupt", runs.Interrupt, runs.Operation),
    Verb("permit", runs.Permit, runs.Operation),
    Verb("steer", runs.Steer, runs.Operation),
    Verb("watch", runs.Watch, runs.Projection),
    Verb("sync", runs.Sync, core.Done),
    Verb("read_run", runs.ReadRun, runs.RunState),
    Verb("open_screen", screen.OpenScreen, core.Done),
    Verb("press", screen.Press, core.Done),
    Verb("paste", screen.Paste, core.Done),
    Verb("resize", screen.Resize, core.Done),
    Verb("look", screen.Look, screen.Frames),
    Verb("propose", intent.Propose, core.Done),
    Verb("decide", intent.Decide, core.Done),
    Verb("correct", intent.Correct, core.Done),
    Verb("gate", intent.Gate, intent.Prompt),
    Verb("work", intent.Work, intent.Worked),
    Verb("read_intent", intent.ReadIntent, intent.IntentState),
    Verb("trap", durability.Trap, core.Done),
    Verb("dispatch", durability.Dispatch, core.Done),
)
NOTIFICATIONS: dict[str, type[core.Message]] = {
    "projection": runs.Projection,
    "settled": runs.Operation,
}
BY_METHOD = {verb.method: verb for verb in VERBS}
BY_PARAMS = {verb.params: verb for verb in VERBS}
_STOP = ("start_run", "send", "interrupt", "permit", "read_run")
PROFILE_VERBS = {
    "monitor": (
        *("add_todo", "change_todo", "guard", "poll", "writeback", "spend", "restore"),
        *("acquire", "release", "read"),
    ),
    "stop": _STOP,
    "interactive": (*_STOP, "steer", "watch", "sync"),
    "workbench": ("open_screen", "press", "paste", "resize", "look"),
    "intent": ("propose", "decide", "correct", "gate", "work", "read_intent"),
    "durability": ("trap", "dispatch"),
}
