"""The one table of verbs, from which the client, the server and the schema all work."""

from typing import NamedTuple

from turnproof.protocol import core, monitor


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
    Verb("acquire", monitor.Acquire, core.Done),
    Verb("release", monitor.Release, core.Done),
    Verb("read", monitor.Read, monitor.State),
)
BY_METHOD = {verb.method: verb for verb in VERBS}
BY_PARAMS = {verb.params: verb for verb in VERBS}
