"""Its entry point, with its trials for `doctor`."""

from turnproof.catalogue.scenario import Variant
from turnproof.session.verb_group import HINT, LINK, Trial, VerbGroup
from turnproof.verbs.screen.driver import Screen
from turnproof.verbs.screen.proposal import show_each_state


def _send_by_keys(screen: Screen) -> None:
    if screen.identity.screen and screen.identity.screen.are_patterns:
        show_each_state(screen)
        return
    screen.start_and_show()
    screen.resize(100, 30)
    screen.paste("Please ")
    screen.begin_by_keys()


def _resume(screen: Screen) -> None:
    """A wrong `resume` would otherwise read as a conversation that the agent has lost."""
    if screen.identity.screen and screen.identity.screen.are_patterns:
        screen.run.start()
        first = screen.run.whole_turn()
        screen.run.reopen()
        screen.run.whole_turn()
        if first.text in screen.witness.history():
            screen.witness.note(LINK, "resume       the model gets the earlier message again")
        else:
            screen.witness.note(HINT, "After a restart the model lacks the earlier message.")


GROUP = VerbGroup(
    verbs={"workbench": ("open_screen", "press", "paste", "resize", "look")},
    trials=[
        Trial(_send_by_keys, ("workbench",)),
        Trial(_resume, ("workbench",), Variant(needs=("resume",))),
    ],
    builds_on={"workbench": ("interactive",)},
    stand_in={"hello": ("screen",)},
)
