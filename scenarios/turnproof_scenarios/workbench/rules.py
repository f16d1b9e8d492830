"""The rules of the `workbench` profile."""

from functools import partial

from turnproof.journey import Requirement

_workbench = partial(Requirement, profile="workbench")

REQUIREMENTS = (
    _workbench(
        "UI-01",
        title="The screen says that the agent works",
        symptom="the agent was working, and the screen did not say so",
        severity="minor",
        text="While a Turn is live the input says that the agent is working, and no frame says "
        "that it is the person's move.",
        kept="Take the label from the interrupt Offer, and not from the send's state.",
    ),
    _workbench(
        "UI-02",
        title="The screen says whose move it is",
        symptom="the screen did not say whose move it was",
        severity="minor",
        text="When the Step is blocked on the person, the screen says so. A Run with neither a "
        "live Turn nor a send Offer shows neither label.",
        kept="Take the person's label from the send Offer, and show neither label by default.",
    ),
    _workbench(
        "UI-03",
        title="The draft clears when it is taken",
        symptom="the draft was not cleared when it was sent",
        severity="minor",
        text="The draft clears on admission, and no sending state remains. Only between Enter and "
        "admission is there a short hint, with the field inactive.",
        kept="Lock the field on Enter, and clear it when that send's Operation is applied.",
    ),
    _workbench(
        "UI-04",
        title="A refused send keeps the draft",
        text="A refused send keeps the draft and shows the reason. If it is the provider that "
        "refuses, the message may stay in the transcript.",
        symptom="a message was refused, and its text or the reason was not on the screen",
        kept="Clear the draft only on `applied`, and show the Operation's reason otherwise.",
    ),
    _workbench(
        "UI-05",
        title="Everything works by keyboard",
        symptom="a key did not do what it should, or the focus could not be seen",
        text="Every action can be reached by keys, the focus is visible, and letters typed into "
        "the draft trigger no command.",
        kept="Bind commands to control keys only, and keep the focus in the draft.",
    ),
    _workbench(
        "UI-06",
        title="Every size is readable",
        symptom="the label, the draft or the reason could not be read at one size",
        severity="minor",
        text="Label, draft and reason are readable at 40x10, 80x24 and 200x60, and survive a "
        "resize during a Turn.",
        kept="Give the label, the reason and the draft their rows first, and the transcript what "
        "is left.",
    ),
    _workbench(
        "UI-07",
        title="A long transcript stays usable",
        symptom="the screen could not be used with a long answer and a long draft",
        text="With a 10,000-line transcript and a 20 kB draft, the label and the input are visible "
        "and work.",
        kept="Draw only the visible lines, and cap the draft's height.",
    ),
    _workbench(
        "UI-08",
        title="Enter sends once",
        symptom="a message was sent twice, or in pieces",
        text="A double Enter sends once. A pasted newline does not send.",
        kept="Ignore Enter while a send is pending, and turn on bracketed paste.",
    ),
    _workbench(
        "UI-09",
        title="States read without colour",
        symptom="two states could be told apart only by colour",
        severity="minor",
        text="Without colour, each state still reads differently.",
        kept="Give each state and each outcome its own words.",
    ),
    _workbench(
        "UI-10",
        title="Text stays text",
        symptom="the terminal was made to obey a text that it should only show",
        text="Escape sequences and markup in the agent's or the person's text are shown as text.",
        kept="Pass all outside text through one function that spells out controls, with markup "
        "off.",
    ),
    _workbench(
        "UI-11",
        title="Typing never answers a request",
        severity="critical",
        symptom="keys that were meant for the next message answered a request for approval, or "
        "were lost in it",
        text="Keys that were meant for the draft never answer a permission request that has just "
        "appeared, and are not lost.",
        since=4,
        kept="Hold a request back while there is a draft, or answer it only with keys that a "
        "draft does not use.",
    ),
    _workbench(
        "UI-12",
        title="A request shows the whole command",
        severity="critical",
        symptom="a request for approval hid a part of its command with no notice, and all of the "
        "command ran",
        text="Every printable character of a command is shown before it is allowed, or the "
        "request says that some are hidden.",
        since=4,
        kept="Spell out a command's control characters, and say so wherever it is cut.",
    ),
    _workbench(
        "UI-13",
        title="A message that reads as sent is sent",
        symptom="the screen showed a message as sent that the model did not get, or no longer had",
        text="A message that is shown as sent reaches the model, is marked as waiting or failed, "
        "or is back in the input. That holds after a stop too.",
        since=4,
        kept="Draw the transcript from what the model gets, and put a dropped message back in "
        "the input.",
    ),
    _workbench(
        "UI-14",
        title="A request fits a small screen",
        symptom="on a small screen a request for approval lacked its command, or a way to deny it",
        text="On a small screen, a permission request still shows its command and a way to deny.",
        since=4,
        kept="Give the command and the choices their rows first, and cut the explanation.",
    ),
)
