"""How a Run moves through its Steps."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnproof_ref.kernel.facts import Decided, Facts, check_agent
from turnproof_ref.kernel.runs.scene import Line, with_lines
from turnproof_ref.records import Reason, Run, Step


def run_id(number: int) -> str:
    return f"run-{number}"


def start(
    facts: Facts, title: str, steps: Sequence[Step], agent: str | None, owner: str
) -> Decided[str]:
    check_agent(facts, agent)
    goal = replace(facts.goal, runs_made=facts.goal.runs_made + 1)
    run = Run(
        id=run_id(goal.runs_made),
        agent=agent or goal.agents[0],
        title=title,
        steps=tuple(steps),
        owner=owner,
    )
    return Decided(run.id, (goal, *with_lines(run, heading(run))))


def heading(run: Run) -> list[Line]:
    return [("step", run.steps[run.step].title)] if len(run.steps) > 1 else []


def advanced(run: Run) -> tuple[Run, list[Line]]:
    if run.step + 1 == len(run.steps):
        return replace(run, state="completed"), []
    run = replace(run, step=run.step + 1)
    return run, heading(run)


def halted(run: Run, reason: Reason) -> Run:
    return replace(run, state="halted", reason=reason)


def at_agent_step(run: Run) -> bool:
    return run.steps[run.step].kind == "agent"


def awaits_agent(run: Run) -> bool:
    """An agent Step whose Turn is still to be admitted."""
    return run.state == "active" and run.live is None and at_agent_step(run)


def awaits_person(run: Run) -> bool:
    return run.state == "active" and run.live is None and not at_agent_step(run)
