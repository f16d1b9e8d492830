"""The rules of the `workbench` profile."""

from functools import partial

from turnproof.journey import Requirement

_workbench = partial(Requirement, profile="workbench")

REQUIREMENTS = (
    _workbench(
        "UI-01",
        title="The screen says that the agent works",
        severity="minor",
        text="While a Turn is live the input says that the agent is working, and no frame says "
        "that it is the person's move.",
        kept="Take the label from the interrupt Offer, and not from the send's state.",
    ),
    _workbench(
        "UI-02",
        title="The screen says whose move it is",
        severity="minor",
        text="When the Step is blocked on the person, the screen says so. A Run with neither a "
        "live Turn nor a send Offer shows neither label.",
        kept="Take the person's label from the send Offer, and show neither label by default.",
    ),
    _workbench(
        "UI-03",
        title="The draft clears when it is taken",
        severity="minor",
        text="The draft clears on admission, and no sending state remains. Only between Enter and "
        "admission is there a short hint, with the field inactive.",
        kept="Lock the field on Enter, and clear it when that send's Operation is applied.",
    ),
    _workbench(
        "UI-04",
        title="A refused send keeps the draft",
        text="A refused send keeps the draft and shows the reason.",
        kept="Clear the draft only on `applied`, and show the Operation's reason otherwise.",
    ),
    _workbench(
        "UI-05",
        title="Everything works by keyboard",
        text="Every action can be reached by keys, the focus is visible, and letters typed into "
        "the draft trigger no command.",
        kept="Bind commands to control keys only, and keep the focus in the draft.",
    ),
    _workbench(
        "UI-06",
        title="Every size is readable",
        severity="minor",
        text="Label, draft and reason are readable at 40x10, 80x24 and 200x60, and survive a "
        "resize during a Turn.",
        kept="Give the label, the reason and the draft their rows first, and the transcript what "
        "is left.",
    ),
    _workbench(
        "UI-07",
        title="A long transcript stays usable",
        text="With a 10,000-line transcript and a 20 kB draft, the label and the input are visible "
        "and work.",
        kept="Draw only the visible lines, and cap the draft's height.",
    ),
    _workbench(
        "UI-08",
        title="Enter sends once",
        text="A double Enter sends once. A pasted newline does not send.",
        kept="Ignore Enter while a send is pending, and turn on bracketed paste.",
    ),
    _workbench(
        "UI-09",
        title="States read without colour",
        severity="minor",
        text="Without colour, each state still reads differently.",
        kept="Give each state and each outcome its own words.",
    ),
    _workbench(
        "UI-10",
        title="Text stays text",
        text="Escape sequences and markup in the agent's or the person's text are shown as text.",
        kept="Pass all outside text through one function that spells out controls, with markup "
        "off.",
    ),
)
