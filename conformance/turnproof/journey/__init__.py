"""What a catalogue is written with."""

from turnproof.journey.durable import Durable
from turnproof.journey.goal import AGENT, PEER, Goal
from turnproof.journey.intent import Intent, Whole
from turnproof.journey.picture import Picture
from turnproof.journey.recorder import rule
from turnproof.journey.run import Run
from turnproof.journey.scenario import ANY_REFUSAL, Requirement, Variant, scenario
from turnproof.journey.screen import Screen
from turnproof.journey.witnessing import Turn

__all__ = [
    "AGENT",
    "ANY_REFUSAL",
    "PEER",
    "Durable",
    "Goal",
    "Intent",
    "Picture",
    "Requirement",
    "Run",
    "Screen",
    "Turn",
    "Variant",
    "Whole",
    "rule",
    "scenario",
]
