"""What a catalogue is written with."""

from turnproof.catalogue.scenario import AGENT, ANY_REFUSAL, PEER, Requirement, Variant, scenario
from turnproof.session.recorder import rule
from turnproof.timeline.request import ModelRequest, Part
from turnproof.verbs.durability.driver import Durable
from turnproof.verbs.heartbeat.driver import Goal
from turnproof.verbs.intent.driver import Intent
from turnproof.verbs.intent.whole import Whole
from turnproof.verbs.runs.driver import Run
from turnproof.verbs.runs.provider import Provider
from turnproof.verbs.runs.turn import Turn
from turnproof.verbs.screen.driver import Screen
from turnproof.verbs.screen.picture import Picture
from turnproof.witness.tools import Manner, Tool

__all__ = [
    "AGENT", "ANY_REFUSAL", "PEER", "Durable", "Goal", "Intent", "Manner", "ModelRequest", "Part",
    "Picture", "Provider", "Requirement", "Run", "Screen", "Tool", "Turn", "Variant", "Whole",
    "rule", "scenario",
]  # fmt: skip
