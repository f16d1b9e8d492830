"""What a catalogue is written with."""

from turnproof.journey.catalogue import Requirement, Variant, scenario
from turnproof.journey.goal import AGENT, PEER, Goal
from turnproof.journey.recorder import rule

__all__ = ["AGENT", "PEER", "Goal", "Requirement", "Variant", "rule", "scenario"]
