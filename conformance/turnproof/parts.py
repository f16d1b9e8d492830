"""What a group of verbs, a kind of target or a model format is written with."""

from turnproof.base.errors import BadInput
from turnproof.runner.target import Software, Target
from turnproof.session.driver import Driver
from turnproof.session.verb_group import Trial, VerbGroup
from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part
from turnproof.witness.model_format import ModelFormat

__all__ = [
    "BadInput", "Driver", "ModelFormat", "ModelMessage", "ModelRequest", "Objection", "Part",
    "Software", "Target", "Trial", "VerbGroup",
]  # fmt: skip
