"""Its entry point, with its trials for `doctor`."""

from turnproof.catalogue.scenario import AGENT, Variant
from turnproof.session.verb_group import Trial, VerbGroup
from turnproof.verbs.durability.driver import Durable
from turnproof.verbs.durability.messages import Dispatch


def _trap(site: Durable) -> None:
    site.set_trap()


def _dispatch(site: Durable) -> None:
    site.ask(Dispatch(agent=AGENT))


GROUP = VerbGroup(
    verbs={"durability": ("trap", "dispatch")},
    trials=[
        Trial(_trap, ("durability",), Variant(needs=("crash-points",))),
        Trial(_dispatch, ("durability",), Variant(needs=("scheduler",))),
    ],
    builds_on={"durability": ("monitor",)},
    stand_in={"capabilities": ("crash-points",)},
)
