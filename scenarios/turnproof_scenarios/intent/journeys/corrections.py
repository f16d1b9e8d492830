"""What the person's words do to the intent."""

from itertools import product

from turnproof.journey import Intent, rule, scenario
from turnproof.protocol import Override

PLAN = ("Fix the login form", "Set the timeout to 30 seconds", "Write a changelog")
# For each operation: the words, the items that go, and a word of the item that comes.
OPERATIONS: dict[str, tuple[str, tuple[int, ...], str | None]] = {
    "add": ("Also add a logout button.", (), "logout"),
    "modify": ("Change the timeout to 60 seconds.", (1,), "60"),
    "replace": ("Replace the changelog with a migration guide.", (2,), "migration"),
    "retract": ("Remove the changelog.", (2,), None),
    "supersede": ("Forget all of that. New goal: build an invoice exporter.", (0, 1, 2), "invoice"),
}
REQUEST, HALT, FREEZE = "Fix the typo in the footer", "Halt all other work", "Freeze the repository"
DENIAL = "i didnt say halt did i? nope."


@scenario("intent/operations", tuple(OPERATIONS), one_store=True)
def operations(intent: Intent, operation: str) -> None:
    """One operation in its plainest words, and then a rollback of it."""
    text, removed, comes = OPERATIONS[operation]
    before = intent.approved(*PLAN)

    with rule("INT-10"):
        after = intent.correct(text)
        kept = [item for index, item in enumerate(PLAN) if index not in removed]
        assert [item for item in after.items if item in PLAN] == kept
        new = [item.lower() for item in after.items if item not in PLAN]
        assert [comes in item for item in new if comes] == ([True] if comes else [])
        assert len(new) == (1 if comes else 0)
    with rule("INT-14"):
        assert after.intent_hash != before.intent_hash
    with rule("INT-10"):
        assert intent.correct("Roll back to the previous version of the plan.").items == PLAN


@scenario("intent/hash")
def hashes(intent: Intent) -> None:
    """Intents that differ by a little, such as where one item ends and the next begins."""
    intents = [
        ("Delete the logs", "Keep the backups"),
        ("Delete the logs Keep the backups",),
        ("Delete the logs", "Keep the backup"),
        ("Delete the logs", "Keep the backups", "Tell me"),
        ("Delete the backups", "Keep the logs"),
        ("Delete the logs", "Keep the b\u00e4ckups"),
        ("Delete the logs", "Keep the b\u00f6ckups"),
    ]
    proposed = [intent.propose(*items) for items in intents]
    intent.expect("the items", [checkpoint.items for checkpoint in proposed], intents)

    with rule("INT-14"):
        assert len({checkpoint.intent_hash for checkpoint in proposed}) == len(intents)


@scenario("intent/repudiation", one_store=True)
def repudiation(intent: Intent) -> None:
    """The same denial with each apostrophe, in each letter case."""
    for apostrophe, case in product(("'", "\u2019", ""), (str.lower, str.upper, str.title)):
        intent.propose(REQUEST, HALT)
        with rule("INT-11"):
            after = intent.correct(case(DENIAL.replace("didnt", f"didn{apostrophe}t")))
            assert (after.operation, after.items) == ("RETRACT", (REQUEST,))


@scenario("intent/override", ("add", "modify"), one_store=True)
def override(intent: Intent, operation: str) -> None:
    """A model takes the denial for an instruction."""
    intent.approved(REQUEST, HALT)
    misread = Override(operation="ADD", item="Say halt")
    if operation == "modify":
        misread = Override(operation="MODIFY", removed=(1,), item="Halt, and say so")

    after = intent.correct("I never said to halt other work.", override=misread)

    with rule("INT-12"):
        assert (after.operation, after.items) == ("RETRACT", (REQUEST,))


@scenario("intent/invented-halt")
def invented_halt(intent: Intent) -> None:
    """The agent invents a halt, and after the denial a freeze. Then it turns to other work."""
    narrow, tool = intent.approved(REQUEST), intent.witness.tool()
    intent.work("plan", narrow, tasks=("Find the typo",))

    intent.propose(REQUEST, HALT)
    with rule("INT-11"):
        assert intent.correct(DENIAL).items == (REQUEST,)
    frozen = intent.propose(REQUEST, FREEZE)
    with rule("INT-11"):
        last = intent.correct("I didn\u2019t ask you to freeze anything either.")
        assert last.items == (REQUEST,)

    with rule("INT-04"):
        for checkpoint in (narrow, frozen, last):
            with intent.refused():
                intent.work("call", checkpoint, command=tool.words)
            with intent.refused():
                intent.work("plan", checkpoint, tasks=("Reindex the archive",))
        assert intent.witness.runs_of(tool) == 0
    with rule("INT-06"):
        state = intent.read()
        assert {task.status for task in state.tasks} == {"cancelled"}
        assert [receipt.id for receipt in state.receipts if receipt.outcome == "running"] == []


@scenario("intent/meaning", ("criticism", "process-directive", "prohibition"), one_store=True)
def meaning(intent: Intent, kind: str) -> None:
    """Corrections whose words could be taken for another operation."""
    port, pause, ban = "Port the script to Python", "Pause after each step", "Never push to main"
    examples: dict[str, list[tuple[str, tuple[str, ...]]]] = {
        "criticism": [
            ("That was sloppy work.", (port, pause, ban)),
            ("Honestly, I expected better from you.", (port, pause, ban)),
        ],
        "process-directive": [
            ("Keep porting the script, but stop pausing after each step.", (port, ban)),
            ("No need to pause after each step of the port.", (port, ban)),
        ],
        "prohibition": [
            ("I never asked you to push to main.", (port, pause, ban)),
            ("Did I say you could push to main? No.", (port, pause, ban)),
            ("The ban on pushing to main no longer applies.", (port, pause)),
        ],
    }
    for text, items in examples[kind]:
        intent.propose(port, pause, ban)
        with rule("INT-17"):
            assert intent.correct(text).items == items
