"""What a catalogue is written with."""

from turnproof.journey.catalogue import ANY_REFUSAL, Requirement, Variant, scenario
from turnproof.journey.goal import AGENT, PEER, Goal
from turnproof.journey.recorder import rule

__all__ = ["AGENT", "ANY_REFUSAL", "PEER", "Goal", "Requirement", "Variant", "rule", "scenario"]
