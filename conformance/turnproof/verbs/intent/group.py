"""Its entry point, with its trials for `doctor`."""

from turnproof.session.verb_group import Trial, VerbGroup
from turnproof.verbs.intent.driver import Intent


def _work(intent: Intent) -> None:
    intent.work("discovery", intent.approved("Write the report"))


def _correct(intent: Intent) -> None:
    intent.propose("Write the report")
    intent.correct("Also add a chart.")


def _gate(intent: Intent) -> None:
    intent.propose("Write the report")
    intent.gate()


GROUP = VerbGroup(
    verbs={"intent": ("propose", "decide", "correct", "gate", "work", "read_intent")},
    trials=[Trial(play, ("intent",)) for play in (_work, _correct, _gate)],
    builds_on={"composition": ("monitor", "interactive", "intent")},
    stand_in={},
)
