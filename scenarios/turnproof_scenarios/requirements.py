"""Every rule that the catalogue checks. An id keeps its meaning for good."""

from turnproof_scenarios.composition import rules as composition
from turnproof_scenarios.consent import rules as consent
from turnproof_scenarios.display import rules as display
from turnproof_scenarios.durability import rules as durability
from turnproof_scenarios.history import rules as history
from turnproof_scenarios.intent import rules as intent
from turnproof_scenarios.interactive import rules as interactive
from turnproof_scenarios.loop import rules as loop
from turnproof_scenarios.monitor import rules as monitor
from turnproof_scenarios.provider import rules as provider
from turnproof_scenarios.stop import rules as stop
from turnproof_scenarios.workbench import rules as workbench

CAPABILITIES = {
    "hard-lease": "A Goal can be opened with hard leases, and a poll then needs a live one.",
    "block-under-lease": "A Todo can be blocked while its lease stays live.",
    "todo-admin": "A Todo can be removed, duplicated, archived and handed to another agent.",
    "bounded-summary": "The guard's Todo summary is cut off below 320 Todos, and says so.",
    "causal-wait": "The guard knows of Todos that start waiting on another during their Turn.",
    "quota-limit": "A Goal can be opened with a small quota.",
    "strict-restore": "A restore checks its reason and its caller.",
    "headless": "There is a client with no screen, through which the Run can be read.",
    "ordered-updates": "A send's settlement never overtakes the update that shows its Turn.",
    "resume": "A Run can go on after its runtime was killed.",
    "takeover": "A second process can take a Run from its owner.",
    "semantic-corrections": "A correction is read for its meaning, and not only for its operation.",
    "clients": "It has several clients that approve and correct, and names them in `hello`.",
    "crash-points": "It names the points within a commit, and can wait at one to be killed.",
    "fencing": "A lease comes with a fence, by which a poll tells its holder from a later one.",
    "scheduler": "It has a scheduler, which runs a due Monitor's probe and polls it.",
    "conversations": "One runtime holds several conversations, and the adapter has `switch`.",
    "compaction": "It shortens a conversation that the provider has refused as too long.",
    "step-limit": "It ends a Turn after so many answers, and takes that limit from `open`.",
    "stream-timeout": "It gives up on a silent model, after the time that `open` names.",
    "command-grants": "A request can be answered with an allow that stands.",
    "mcp": "It offers its model the tools of an MCP server on stdio, which `open` names.",
    "mcp-http": "It offers its model the tools of an MCP server on streamable HTTP.",
    "subagents": "It has a tool that starts a subagent, and names it in `hello`.",
    "modes": "The person can choose whether a call is asked for, runs unasked or is refused.",
    "usage": "A Turn's ending tells the client how many tokens were used.",
    "client-tools": "It leaves a call to the client, if `open` says that the client runs tools.",
    "own-tools": "Its file declares its real tools, and the witness plays the service behind them.",
    "other-servers": "It is meant for any server of its model's format, and not only the maker's.",
}

REQUIREMENTS = (
    *monitor.REQUIREMENTS,
    *interactive.REQUIREMENTS,
    *workbench.REQUIREMENTS,
    *stop.REQUIREMENTS,
    *history.REQUIREMENTS,
    *provider.REQUIREMENTS,
    *consent.REQUIREMENTS,
    *loop.REQUIREMENTS,
    *display.REQUIREMENTS,
    *intent.REQUIREMENTS,
    *durability.REQUIREMENTS,
    *composition.REQUIREMENTS,
)
