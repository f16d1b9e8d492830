"""What a group of verbs, a kind of target or a model format is written with."""

from turnproof.errors import BadInput
from turnproof.session.driver import Driver
from turnproof.target import Software, Target
from turnproof.verb_group import Trial, VerbGroup
from turnproof.witness.model_format import ModelFormat
from turnproof.witness.request import ModelMessage, ModelRequest, Objection, Part

__all__ = [
    "BadInput", "Driver", "ModelFormat", "ModelMessage", "ModelRequest", "Objection", "Part",
    "Software", "Target", "Trial", "VerbGroup",
]  # fmt: skip
