"""The rules of the `display` profile."""

from functools import partial

from turnproof.journey import Requirement

_display = partial(Requirement, profile="display", since=4)

REQUIREMENTS = (
    _display(
        "SHOW-01",
        title="The answer is shown once",
        severity="minor",
        symptom="the answer was not shown once and in order",
        text="The client is shown each piece of the model's answer once and in order. A half "
        "answer that a retry replaces may stay, or be taken back.",
        kept="Pass on either the pieces as they come or the whole answer, and never both.",
    ),
    _display(
        "SHOW-02",
        title="Usage adds up",
        severity="minor",
        symptom="the usage that was shown is not what the model reported",
        text="Reported usage is the sum of what the model reported, for the Turn or the "
        "conversation as declared.",
        capability="usage",
        kept="Add each request's usage to a total that belongs to the Turn.",
    ),
    _display(
        "SHOW-03",
        title="A call's shown state is true",
        severity="minor",
        symptom="a call was shown in a state that it was not in",
        text="A call's shown state is true: not ended while it runs, not run if it was denied, and "
        "not open after its Turn.",
        kept="Update a call where its result is saved, and close the open ones when the Turn ends.",
    ),
    _display(
        "SHOW-04",
        title="Nothing follows a Turn's end",
        severity="minor",
        symptom="the client heard more of a Turn after its end",
        text="A Turn's ending is the last that the client hears of it.",
        kept="Wait for the Turn's tools and streams, and flush its updates, before you end it.",
    ),
)
