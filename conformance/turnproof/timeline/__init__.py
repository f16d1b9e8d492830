"""Record first, and judge afterwards.

While a case is played, everything that the person does, the client is shown, the model is asked
and a tool does goes into a `Recording`, which lasts as long as that start of the target. Nobody
decides there what matters. Standing checks then read each case's `Timeline`, so a fault is found
in whichever case it shows, and also if it shows after that case has ended.

This module exports what a standing check is written with.
"""

from turnproof.timeline.checks import Judgement, broken, kept, standing_check
from turnproof.timeline.events import (
    Answered,
    Asked,
    Called,
    CallShown,
    CaughtUp,
    Crashed,
    EpisodeBegan,
    Event,
    GaveUp,
    HungUp,
    Left,
    LinkLost,
    ModeSet,
    NotOpened,
    Released,
    Reopened,
    Replied,
    Requested,
    Sent,
    Served,
    Shown,
    Spoke,
    Steered,
    Stopped,
    ToolEnded,
    ToolStarted,
    TurnBegan,
    TurnedDown,
    TurnEnded,
    Withdrawn,
)
from turnproof.timeline.view import Story, Timeline

__all__ = [
    "Answered",
    "Asked",
    "CallShown",
    "Called",
    "CaughtUp",
    "Crashed",
    "EpisodeBegan",
    "Event",
    "GaveUp",
    "HungUp",
    "Judgement",
    "Left",
    "LinkLost",
    "ModeSet",
    "NotOpened",
    "Released",
    "Reopened",
    "Replied",
    "Requested",
    "Sent",
    "Served",
    "Shown",
    "Spoke",
    "Steered",
    "Stopped",
    "Story",
    "Timeline",
    "ToolEnded",
    "ToolStarted",
    "TurnBegan",
    "TurnEnded",
    "TurnedDown",
    "Withdrawn",
    "broken",
    "kept",
    "standing_check",
]  # fmt: skip
