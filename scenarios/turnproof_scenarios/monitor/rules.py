"""The rules of the `monitor` profile."""

from functools import partial

from turnproof.journey import ANY_REFUSAL, Requirement

_monitor = partial(Requirement, profile="monitor")

REQUIREMENTS = (
    _monitor(
        "MON-01",
        title="A quiet Turn does no work",
        text="With nothing due, the guard is quiet, allows no work and commits one observation "
        "without a Todo. Repeating it adds none.",
        kept="Key the observation by agent and Turn, and write it only if that key is absent.",
    ),
    _monitor(
        "MON-02",
        title="A due Monitor joins a quiet Turn",
        text="A Monitor that falls due during a quiet Turn can be bound to it, and the next guard "
        "shows its poll as due. The quiet observation does not settle it.",
        kept="Let only a poll or a debit settle a Turn, and never its observation.",
    ),
    _monitor(
        "MON-03",
        title="A poll has its own record",
        text="The bound poll is accepted as a second record with its own effect identity. The "
        "quiet observation is unchanged.",
        kept="Put the Monitor's id into the poll's effect identity.",
    ),
    _monitor(
        "MON-04",
        title="An exact retry replays",
        severity="critical",
        text="After a lost response, an exact retry replays the result and changes nothing, "
        "however often it is sent.",
        kept="Look for the committed effect before any other check, and return what it stored.",
    ),
    _monitor(
        "MON-05",
        title="A changed retry is refused",
        text="A retry with a different result is refused as an identity conflict.",
        refusals=("identity_conflict",),
        kept="Store the whole request with its effect, and compare a retry with it.",
    ),
    _monitor(
        "MON-06",
        title="A poll costs no quota",
        text="A poll settles its Turn with no writeback record and no quota debit.",
        kept="Work out a Turn's phase from its effects, with a bound poll as the last one.",
    ),
    _monitor(
        "MON-07",
        title="A settled Turn takes no more work",
        text="The guard of a settled Turn reports it settled and allows no more work in it.",
        kept="Test for a settled Turn before the guard looks for work.",
    ),
    _monitor(
        "MON-08",
        title="A change makes one successor",
        severity="critical",
        text="A material poll makes exactly one generation and one successor Todo. An unchanged "
        "poll makes neither.",
        kept="Write the poll, the generation and the successor in one commit.",
    ),
    _monitor(
        "MON-09",
        title="A polled Monitor stays open",
        text="A polled Monitor stays open. Only a new Turn selects the successor, which may take "
        "an explicit binding.",
        kept="Move the Monitor's due time and leave its status. Select only in a Turn with no "
        "binding.",
    ),
    _monitor(
        "MON-10",
        title="Other agents' gates change nothing",
        text="A gate on another agent and a reminder change nothing in MON-01 to MON-09.",
        refusals=("identity_conflict",),
        kept="Filter gates by the agent that they block, and leave reminders out of the decision.",
    ),
    _monitor(
        "MON-11",
        title="A blocked Monitor offers recovery",
        text="If the bound Monitor is blocked before its poll, the guard offers recovery: same "
        "binding, no delivery authority, no ordinary run, no replan. Reading it changes nothing.",
        refusals=("not_admitted", "lease_required"),
        kept="Decide on the bound Todo first, by its id, and only then on the rest of the Goal.",
    ),
    _monitor(
        "MON-12",
        title="The offered restore works",
        text="The offered restore leaves the caller to fill in the verified reason, and clears "
        "the resume condition. Once it has been run, the original Turn's poll is due and settles "
        "it with no debit.",
        kept="Give the offered command a placeholder, and have it clear the status and the "
        "condition.",
    ),
    _monitor(
        "MON-13",
        title="A restore is no lease",
        text="A restore grants no right to execute: the poll is refused until a fresh lease is "
        "held.",
        capability="hard-lease",
        refusals=("lease_required", "not_admitted"),
        kept="Check the lease in the poll itself, whatever the guard said.",
    ),
    _monitor(
        "MON-14",
        title="A restore respects a live lease",
        text="A restore against a live lease holder is refused. Todo, lease and Goal are "
        "unchanged.",
        capability="block-under-lease",
        refusals=("lease_held", "lease_required", "not_admitted"),
        kept="Look for a live lease in the transaction that restores.",
    ),
    _monitor(
        "MON-15",
        title="No restore is offered in vain",
        severity="minor",
        text="No restore is offered for a Monitor that is already polled; nor, under todo-admin, "
        "for one that is missing, duplicated, archived or another agent's.",
        refusals=("not_admitted", "identity_conflict", "invalid"),
        kept="Offer a restore only for the agent's one Monitor, and only in a Turn that is not "
        "settled.",
    ),
    _monitor(
        "MON-16",
        title="A long summary unsettles nothing",
        text="A settled Monitor Turn stays settled when the Goal has so many blocked Todos that "
        "its summary is incomplete, no runnable work, and a gate on another agent.",
        capability="bounded-summary",
        kept="Read the bound Todo from the store, and never from a summary that may be cut off.",
    ),
    _monitor(
        "MON-17",
        title="A Turn is debited once",
        severity="critical",
        text="An advancement Turn settles by a writeback and then exactly one debit. A spend "
        "before the writeback is refused; a repeated spend replays.",
        refusals=("out_of_order", "not_admitted"),
        kept="Key the debit by its Turn, and require that Turn's writeback in the same "
        "transaction.",
    ),
    _monitor(
        "MON-18",
        title="An auxiliary poll is accepted",
        text="An auxiliary poll is accepted, and replays, when the primary is open or done, and "
        "when it was blocked after its Turn settled. Nothing is reopened, admitted or debited.",
        kept="Judge an auxiliary poll by its own Monitor, and write nothing but the poll.",
    ),
    _monitor(
        "MON-19",
        title="An auxiliary poll is checked",
        text="An auxiliary poll is refused if the primary is deferred, or blocked with its Turn "
        "unsettled, and unless the Monitor passes its own due, owner, gate and lease checks.",
        refusals=("not_admitted", "identity_conflict", "lease_required"),
        kept="Run the Monitor's usual admission checks, and the primary's status, before the "
        "commit.",
    ),
    _monitor(
        "MON-20",
        title="A Turn keeps its Todo",
        text="A bound Turn cannot be bound to another Todo.",
        refusals=("identity_conflict",),
        kept="Store the binding with the Turn, and refuse any other.",
    ),
    _monitor(
        "MON-21",
        title="A waiting Turn offers recovery",
        text="A Turn whose Todo starts waiting on another keeps its binding and gets the same "
        "kind of recovery offer as for a blocked Monitor.",
        capability="causal-wait",
        kept='Use one test of "cannot go on" for a blocked Todo and for a waiting one.',
    ),
    _monitor(
        "MON-22",
        title="A spent quota admits nothing",
        text="With the quota spent, no advancement Turn is admitted.",
        capability="quota-limit",
        refusals=("quota_spent", "not_admitted"),
        kept="Compare the debits with the quota when a Turn is bound.",
    ),
    _monitor(
        "MON-23",
        title="A restore needs its reason",
        text="A restore with a blank or unfilled reason, or by another agent, is refused.",
        capability="strict-restore",
        refusals=("invalid", "not_admitted"),
        kept="Refuse a reason that is blank or has the placeholder, and check the caller against "
        "the owner.",
    ),
    _monitor(
        "MON-24",
        title="Only ready work is granted",
        text="The guard binds the ready Todo that it is asked for. It grants no work on a Todo "
        "that is blocked, not due or another agent's, nor to an agent that a gate blocks.",
        refusals=ANY_REFUSAL,
        kept="Put a named Todo through the same admission checks as one that the guard picks.",
    ),
    _monitor(
        "MON-25",
        title="A record needs its binding",
        text="A poll needs a bound Turn and a Monitor. A writeback or spend needs the Todo that "
        "its Turn is bound to, and a repeated writeback replays.",
        refusals=ANY_REFUSAL,
        kept="Load the caller's own Turn, and compare its binding with the Todo of each effect.",
    ),
    _monitor(
        "MON-26",
        title="A lease has one holder",
        text="A live lease has one holder, who can work under it and release it. Nobody else can "
        "take or release it, and a blocked Todo cannot be leased.",
        capability="hard-lease",
        refusals=ANY_REFUSAL,
        kept="Compare both the agent and the key with the live lease, under the store's lock.",
    ),
    _monitor(
        "MON-27",
        title="Agents keep to their own Todos",
        text="An agent cannot change another's Todo. One that the Goal does not have can neither "
        "open a Turn nor be given a Todo.",
        refusals=ANY_REFUSAL,
        kept="Check the agent against the Goal, and the owner of the Todo, in every change.",
    ),
    _monitor(
        "MON-28",
        title="A wait comes to an end",
        text="A wait ends when the awaited Todo is done, or when a restore that was offered for it "
        "is run. The Turn then runs again. A Todo cannot wait for itself.",
        capability="causal-wait",
        refusals=ANY_REFUSAL,
        kept="Work out a wait from the awaited Todo's status at each guard, and refuse a cycle.",
    ),
)
