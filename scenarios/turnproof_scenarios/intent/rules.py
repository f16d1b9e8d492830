"""The rules of the `intent` profile."""

from functools import partial

from turnproof.journey import Requirement

_intent = partial(Requirement, profile="intent")

REQUIREMENTS = (
    _intent(
        "INT-01",
        text="Start gives a proposed Checkpoint. Until it is approved, planning, discovery, "
        "workers, files, Git and outside calls are refused, even those that policy allows, "
        "and the workspace does not exist. No setting lifts this.",
        refusals=("unapproved", "stale", "not_admitted", "invalid"),
    ),
    _intent(
        "INT-02",
        text="Approve, reject and dislike need the current Checkpoint's id. Approve is refused if "
        "an intent hash is given and differs.",
        refusals=("stale", "identity_conflict", "invalid"),
    ),
    _intent(
        "INT-03",
        text="Every task, worker packet, artifact, verification and action receipt carries the id "
        "and intent hash of the Checkpoint that authorized it.",
    ),
    _intent(
        "INT-04",
        text="Work is refused under a stale hash, in correction mode, and under a Checkpoint that "
        "is unapproved, superseded or not current.",
        refusals=("unapproved", "stale", "not_admitted"),
    ),
    _intent(
        "INT-05",
        text="Generation authority is true exactly while the current Checkpoint is approved.",
    ),
    _intent(
        "INT-06",
        text="An interrupt is one atomic change: authority is off, dispatch and mutation are "
        "frozen, queued tasks are cancelled, and running, verifying and repairing ones are "
        "cancelled or asked to cancel.",
        refusals=("unapproved", "stale", "not_admitted"),
    ),
    _intent(
        "INT-07",
        text="The completed effects of a rejected Checkpoint are marked as tainted.",
    ),
    _intent(
        "INT-08",
        text="An interrupt keeps the correction, proposes a new Checkpoint and shows what was "
        "removed, retained and changed, even if that is nothing. Work resumes only once that "
        "is approved.",
        refusals=("unapproved", "stale", "not_admitted"),
    ),
    _intent(
        "INT-09",
        text="A verification process that the runtime started ends on an interrupt, and its result "
        "is not accepted.",
    ),
    _intent(
        "INT-10",
        text="ADD adds an item, MODIFY changes one, REPLACE swaps one, RETRACT removes one and "
        "adds nothing, SUPERSEDE replaces them all, and ROLLBACK restores the previous "
        "Checkpoint's. All other items stay.",
    ),
    _intent(
        "INT-11",
        text="A repudiation is a RETRACT and never becomes an item, in any letter case and with a "
        "straight, curly or missing apostrophe.",
    ),
    _intent(
        "INT-12",
        text="A RETRACT that is read from the text stands against a model's override that calls it "
        "ADD or MODIFY.",
    ),
    _intent(
        "INT-13",
        text="The text gate takes APPROVE or CORRECT: and an instruction, and runs the same "
        "transactions against the id and hash that it last showed. Anything else leaves the "
        "lock on. Its prompt draws no fake buttons.",
    ),
    _intent(
        "INT-14",
        text="Any change to the intent changes its hash.",
    ),
    _intent(
        "INT-15",
        text="A task that was planned, or an artifact that was stamped, under a rejected "
        "Checkpoint is not run or accepted under the next one.",
        refusals=("stale", "unapproved", "not_admitted", "invalid"),
    ),
    _intent(
        "INT-16",
        text="Of concurrent approvals and interrupts, each is applied or refused. An acknowledged "
        "correction is never lost, even while files are being written.",
    ),
    _intent(
        "INT-17",
        text="Criticism is not a new task. Dropping a process directive keeps the objective. "
        "Denying a request never lifts a prohibition.",
        capability="semantic-corrections",
    ),
    _intent(
        "INT-18",
        text="The same journey through each of the target's clients ends with the same intent hash "
        "and the same outcome.",
        capability="clients",
    ),
)
