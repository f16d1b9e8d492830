"""Its entry point, with its trials for `doctor`."""

from turnproof.session.verb_group import Trial, VerbGroup
from turnproof.verbs.screen.driver import Screen


def _send_by_keys(screen: Screen) -> None:
    screen.start_and_show()
    screen.resize(100, 30)
    screen.paste("Please ")
    screen.begin_by_keys()


GROUP = VerbGroup(
    verbs={"workbench": ("open_screen", "press", "paste", "resize", "look")},
    trials=[Trial(_send_by_keys, ("workbench",))],
    builds_on={"workbench": ("interactive",)},
    stand_in={"hello": ("screen",)},
)
