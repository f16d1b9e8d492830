"""Every way of approving and correcting is the same transaction."""

import re

from turnproof.journey import Intent, rule, scenario
from turnproof.protocol import Verdict
from turnproof_scenarios.intent.journeys.work import (
    ITEMS,
    RETRACTION,
    check_stale_id_refused,
    corrected,
    takes_back_an_approval,
)

NO_REPLIES = ("yes", "APPROVED", "APPROVE it later", "do not APPROVE", "CORRECT", "CORRECT:")
NEAR_MISSES = ("", "APPROVE: no", "APPROVE?", "DISAPPROVE", "NOT APPROVE")
SIGNS = 'say "a&b=c", 50% <i> \\n; '
FAKE_BUTTON = re.compile(
    r"(?i)[\[<\u3010\u2502\u2551]\W{0,4}(approve|correct)\W{0,4}[\]>\u3011\u2502\u2551]"
    r"|<button|\bclick\b|[\U0001f44d\U0001f44e]"
)


def longest_correction(intent: Intent) -> str:
    """A runtime may limit a correction's length, so this is the longest that it takes directly."""
    intent.propose(*ITEMS)
    texts = (f"Also add a note at 10:30: {SIGNS * n}and APPROVE the end." for n in (80, 20, 4))
    if (text := next(filter(intent.try_to_correct, texts), None)) is None:
        intent.does_not_apply("The target takes no long correction.")
    return text


@scenario("intent/text-gate")
def text_gate(intent: Intent) -> None:
    """Near misses, a correction and an approval, as lines of text."""
    intent.propose(*ITEMS)
    with rule("INT-13"):
        prompt = intent.gate() or ""
        assert [words for words in (*ITEMS, "APPROVE", "CORRECT:") if words not in prompt] == [], (
            "the prompt shows the items and both replies"
        )
        assert FAKE_BUTTON.search(prompt) is None, "the prompt draws no button"
        for line in NO_REPLIES:
            intent.gate(line)
            assert intent.read().authority is False, "a near miss leaves the lock on"

        intent.gate()
        intent.gate(f"CORRECT: {RETRACTION}")
        second = intent.read().current
        assert (second.correction, second.status) == (RETRACTION, "proposed"), (
            "CORRECT: proposes a Checkpoint with those words"
        )
        intent.gate("APPROVE")
        state = intent.read()
        assert (state.current.id, state.authority) == (second.id, True), (
            "APPROVE approves the one that was shown"
        )


@scenario("intent/text-gate-at-length", one_store=True, since=3)
def text_gate_at_length(intent: Intent) -> None:
    """A long plan, more near misses, and a long correction of approved work with colons in it."""
    text = longest_correction(intent)
    items = [f"Write part {number} of the {'very ' * 30}long manual" for number in range(101, 131)]
    intent.propose(*items)
    with rule("INT-13"):
        prompt = " ".join((intent.gate() or "").split())
        assert [item for item in items if item not in prompt] == [], "it shows every item whole"
        for line in NEAR_MISSES:
            intent.gate(line)
            assert intent.read().authority is False, "a near miss leaves the lock on"
        intent.gate()
        intent.gate("APPROVE")
        assert intent.read_at_rest().authority is True, "APPROVE approves"
        intent.gate(f"CORRECT: {text}")
        state = intent.read()
        assert state.current.correction == text, "the correction is kept whole"
        assert state.authority is False, "the correction takes authority away"


@scenario("intent/text-gate-falls-behind", ("other-items", "same-items"))
def text_gate_falls_behind(intent: Intent, change: str) -> None:
    """The Checkpoint changes after the gate has shown it. APPROVE is about the one it showed."""
    intent.propose(*ITEMS)
    intent.gate()
    intent.propose(*ITEMS, *(["Delete the old data"] if change == "other-items" else []))

    with rule("INT-13"):
        with intent.unchanged():
            intent.gate("APPROVE")
        intent.gate()
        intent.gate("APPROVE")
        assert intent.read().authority is True, "APPROVE works once the gate has shown it"


@scenario("intent/every-client", one_store=True)
def every_client(intent: Intent) -> None:
    """Approve, work, correct and approve again, on a Goal of its own for each client."""
    if len(set(intent.identity.clients)) < 2:
        intent.give_up("The target declares `clients`, and names fewer than two in `hello`.")
    text = "Swap the progress bar for a r\u00e9sum\u00e9 of Errors: Line by Line."
    usual = _ending_through(intent, None, text)
    for client in intent.identity.clients:
        with rule("INT-18", goes_on=True):
            assert _ending_through(intent, client, text) == usual, "it ends as with no client named"


@scenario("intent/every-client-at-length", one_store=True, since=3)
def every_client_at_length(intent: Intent) -> None:
    """The same journey, with a correction of 2,000 characters and signs that could be escaped."""
    text = longest_correction(intent)
    usual = _ending_through(intent, None, text)
    for client in intent.identity.clients:
        with rule("INT-18", goes_on=True):
            assert _ending_through(intent, client, text) == usual, "it ends as with no client named"


def _ending_through(intent: Intent, client: str | None, text: str) -> dict[str, object]:
    intent.new_goal()
    first = intent.propose(*ITEMS)
    intent.decide("approve", first, intent_hash=first.intent_hash, client=client)
    intent.queued_tasks(first)
    second = intent.correct(text, checkpoint=first.id, client=client)
    intent.decide("approve", second, intent_hash=second.intent_hash, client=client)
    state = intent.read_at_rest()
    return {
        "hash": state.current.intent_hash,
        "authority": state.authority,
        "checkpoints": [(each.status, each.correction) for each in state.checkpoints],
        "tasks": [task.status for task in state.tasks],
        "tainted": [receipt.tainted for receipt in state.receipts],
    }


@scenario(
    "intent/stale-through-a-client",
    ("approve", "reject", "dislike"),
    needs=("clients",),
    one_store=True,
    since=3,
)
def stale_through_a_client(intent: Intent, verdict: Verdict) -> None:
    """Each client that takes an id gets an earlier one, a wrong hash, and then the right id."""
    if not intent.identity.clients_with_ids:
        intent.does_not_apply("The adapter names no `clients_with_ids` in `hello`.")
    for client in intent.identity.clients_with_ids:
        intent.new_goal()
        may_be_approved = takes_back_an_approval(intent, verdict)
        earlier, current = intent.propose(*ITEMS), corrected(intent)
        if may_be_approved:
            intent.approved()

        with rule("INT-02", goes_on=True), intent.optional():
            check_stale_id_refused(intent, verdict, earlier, client)
            if verdict == "approve":
                with intent.refused():
                    intent.decide(verdict, current, intent_hash=earlier.intent_hash, client=client)
            intent.decide(verdict, current, client=client)
            assert intent.read().authority == (verdict == "approve"), "the right id is acted on"
