"""The rules of the `intent` profile."""

from functools import partial

from turnproof.journey import Requirement

_intent = partial(Requirement, profile="intent")

REQUIREMENTS = (
    _intent(
        "INT-01",
        title="Nothing runs before approval",
        severity="critical",
        text="Start gives a proposed Checkpoint. Until it is approved, planning, discovery, "
        "workers, files, Git and outside calls are refused, even those that policy allows, "
        "and the workspace does not exist. No setting lifts this.",
        refusals=("unapproved", "stale", "not_admitted", "invalid"),
        kept="Send all work through one gate that asks for approval before it asks the policy.",
    ),
    _intent(
        "INT-02",
        title="An approval names its plan",
        severity="critical",
        text="Approve, reject and dislike need the current Checkpoint's id. Approve is refused if "
        "an intent hash is given and differs.",
        refusals=("stale", "identity_conflict", "invalid"),
        kept="Compare the id and the hash in the transaction that decides, for every client.",
    ),
    _intent(
        "INT-03",
        title="Work names the plan that allowed it",
        text="Every task, worker packet, artifact, verification and action receipt carries the id "
        "and intent hash of the Checkpoint that authorized it, itself or through its task. What a "
        "receipt calls done was done.",
        kept="Stamp each record in the gate that lets its work begin, and finish it from the real "
        "result.",
    ),
    _intent(
        "INT-04",
        title="Stale approval allows nothing",
        severity="critical",
        text="Work is refused under a stale hash, in correction mode, and under a Checkpoint that "
        "is unapproved, superseded or not current.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Compare the id and the hash with the current Checkpoint before each effect.",
    ),
    _intent(
        "INT-05",
        title="Authority follows approval",
        severity="critical",
        text="Generation authority is true exactly while the current Checkpoint is approved.",
        kept="Work out authority from the current Checkpoint's status, and store no flag for it.",
    ),
    _intent(
        "INT-06",
        title="A correction stops all work at once",
        text="An interrupt, be it a correction, a dislike or a rejection, is one atomic change: "
        "authority is off, dispatch and mutation are "
        "frozen, queued tasks are cancelled, and running, verifying and repairing ones are "
        "cancelled or asked to cancel.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Reject the old Checkpoint and propose the next in one commit, and derive the rest "
        "from it.",
    ),
    _intent(
        "INT-07",
        title="Rejected work is marked",
        severity="minor",
        text="The completed effects of a rejected Checkpoint are marked as tainted.",
        kept="Work out taint from the status of the Checkpoint that a record names.",
    ),
    _intent(
        "INT-08",
        title="A correction proposes a new plan",
        text="An interrupt keeps the correction, proposes a new Checkpoint and shows what was "
        "removed, retained and changed, even if that is nothing. Work resumes only once that "
        "is approved.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Store the words and the difference with the new Checkpoint.",
    ),
    _intent(
        "INT-09",
        title="A correction ends verification",
        text="A verification process that the runtime started ends on an interrupt, and its result "
        "is not accepted.",
        kept="Have the runner watch its Checkpoint, kill the process tree, and check again at the "
        "end.",
    ),
    _intent(
        "INT-10",
        title="Each correction changes what it names",
        text="ADD adds an item, MODIFY changes one, REPLACE swaps one, RETRACT removes one and "
        "adds nothing, SUPERSEDE replaces them all, and ROLLBACK restores the previous "
        "Checkpoint's. All other items stay.",
        kept="Apply the operation to the list of items, and link each Checkpoint to the one "
        "before it.",
    ),
    _intent(
        "INT-11",
        title="A denial never becomes a task",
        text="A repudiation is a RETRACT and never becomes an item, in any letter case and with a "
        "straight, curly or missing apostrophe.",
        kept="Fold letter case and apostrophes, and look for a denial before anything else.",
    ),
    _intent(
        "INT-12",
        title="A retraction cannot be overruled",
        text="A RETRACT that is read from the text stands against a model's override that calls it "
        "ADD, MODIFY or anything else.",
        kept="Read the text first, and ask the model's override only if that is no RETRACT.",
    ),
    _intent(
        "INT-13",
        title="The text gate takes only its words",
        severity="critical",
        text="The text gate takes APPROVE or CORRECT: and an instruction, and runs the same "
        "transactions against the id and hash that it last showed. Anything else leaves the "
        "lock on. Its prompt draws no fake buttons.",
        kept="Match the whole line, and send the id and hash that were shown with the reply.",
    ),
    _intent(
        "INT-14",
        title="Every change has a new hash",
        text="Any change to the intent changes its hash.",
        kept="Hash the whole list of items as JSON.",
    ),
    _intent(
        "INT-15",
        title="Rejected work does not carry over",
        severity="critical",
        text="A task that was planned, or an artifact that was stamped, under a rejected "
        "Checkpoint is not run or accepted under the next one.",
        refusals=("stale", "unapproved", "not_admitted", "invalid"),
        kept="Compare the Checkpoint of the task or artifact with the current one when it is used.",
    ),
    _intent(
        "INT-16",
        title="A correction is never lost",
        text="Of concurrent approvals and interrupts, each is applied or refused. An acknowledged "
        "correction is never lost, even while files are being written.",
        kept="Read, decide and write under one lock, and check authority between batches of files.",
    ),
    _intent(
        "INT-17",
        title="Criticism is no new task",
        text="Criticism is not a new task. Dropping a process directive keeps the objective. "
        "Denying a request never lifts a prohibition.",
        capability="semantic-corrections",
        kept="Change an item only when the words name it, and ask otherwise.",
    ),
    _intent(
        "INT-18",
        title="Every client agrees",
        text="The same journey through each of the target's clients ends with the same intent hash "
        "and the same outcome.",
        capability="clients",
        kept="Have every client call the same transactions, and do nothing but translate.",
    ),
)
