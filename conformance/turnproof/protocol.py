"""What an adapter in Python is written with: every message, and `serve`."""

# ruff: noqa: I001
from turnproof.verbs.durability.messages import Dispatch
from turnproof.verbs.heartbeat.messages import (
    Acquire, Action, Added, AddTodo, ChangeTodo, Decision, Effect, Guard, Lease, Leased, Poll, Read,
    Record, Recovery, Release, Restore, RestoreOffer, Spend, State, Todo, Writeback,
)  # fmt: skip
from turnproof.verbs.intent.messages import (
    Checkpoint, Correct, Decide, Difference, Gate, IntentState, Override, Packet, Prompt, Propose,
    ReadIntent, Receipt, Task, Verdict, Work, Worked, WorkKind,
)  # fmt: skip
from turnproof.verbs.runs.messages import (
    Interrupt, Leave, LoseLink, Offer, Operation, Permission, Permit, Projection, ReadRun, RunState,
    RunStep, RunTurn, Said, Send, SetMode, ShownCall, StartRun, Steer, Switch, Sync, Usage, Watch,
)  # fmt: skip
from turnproof.verbs.screen.messages import (
    Frame, Frames, Look, OpenScreen, Paste, Press, Resize, Span,
)  # fmt: skip
from turnproof.wire.messages import (
    PROTOCOL_VERSION, Answer, Close, Done, Hello, Identity, Keys, McpAddress, Message, Open,
    Problem, Refusal, Screen, ShellTool, Store, Trap, Witness, verb,
)  # fmt: skip
from turnproof.wire.server import Refused, notify, serve

__all__ = [
    "PROTOCOL_VERSION", "Acquire", "Action", "AddTodo", "Added", "Answer", "ChangeTodo",
    "Checkpoint", "Close", "Correct", "Decide", "Decision", "Difference", "Dispatch", "Done",
    "Effect", "Frame", "Frames", "Gate", "Guard", "Hello", "Identity", "IntentState", "Interrupt",
    "Keys", "Lease", "Leased", "Leave", "Look", "LoseLink", "McpAddress", "Message", "Offer",
    "Open", "OpenScreen", "Operation", "Override", "Packet", "Paste", "Permission", "Permit",
    "Poll", "Press", "Problem", "Projection", "Prompt", "Propose", "Read", "ReadIntent", "ReadRun",
    "Receipt", "Record", "Recovery", "Refusal", "Refused", "Release", "Resize", "Restore",
    "RestoreOffer", "RunState", "RunStep", "RunTurn", "Said", "Screen", "Send", "SetMode",
    "ShellTool", "ShownCall", "Span", "Spend", "StartRun", "State", "Steer", "Store", "Switch",
    "Sync", "Task", "Todo", "Trap", "Usage", "Verdict", "Watch", "Witness", "Work", "WorkKind",
    "Worked", "Writeback", "notify", "serve", "verb",
]  # fmt: skip
