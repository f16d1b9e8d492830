"""`turnproof doctor`: can this machine and this adapter carry a run? It judges no rule."""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.metadata import version
from typing import Any

import click

from turnproof.cli.console import Console, show_block, styled
from turnproof.cli.interrupts import interruptible
from turnproof.cli.options import Settings, TakesCommand, target_options
from turnproof.connection import Adapter, Connection
from turnproof.errors import Inconclusive
from turnproof.journey import AGENT, Goal, Intent, Run, Screen, Variant
from turnproof.journey.catalogue import load_catalogue
from turnproof.journey.recorder import Recorder
from turnproof.journey.session import Session
from turnproof.journey.stage import Stage
from turnproof.journey.wording import Wording
from turnproof.postgres.server import server_for
from turnproof.protocol import Store
from turnproof.runner.host import this_platform
from turnproof.runner.plan import default_stores, profiles_to_run
from turnproof.scratch import scratch_folder
from turnproof_reports.evidence import Problem, Selection
from turnproof_reports.prose import problem_lines
from turnproof_reports.text import printable


@click.command("doctor", cls=TakesCommand)
@target_options
def doctor_command(
    *, target: str | None, command: tuple[str, ...], timeout_scale: float | None
) -> None:
    """Check this machine and a target's adapter, before a run."""
    settings = Settings.of(target, command, timeout_scale)
    host, catalogue = this_platform(), load_catalogue()
    _ok(f"turnproof {version('turnproof')} on Python {host.python}, {host.os} {host.arch}")
    _ok(f"pytest {version('pytest')} with pytest-xdist {version('pytest-xdist')}")
    _ok(f"{len(catalogue.requirements)} requirements in {len(catalogue.scenarios)} scenarios")
    with interruptible():
        healthy = _passes("hello", partial(_examine, settings))
    if not healthy:
        sys.exit(Inconclusive.exit_status)
    click.echo(f"\nThe adapter works. No rule was judged; next:  {settings.command_line('run')}")


def _examine(settings: Settings) -> bool:
    launch = settings.target.prepare(Console().say)
    with Connection(launch) as connection:
        identity = connection.identity
    profiles = profiles_to_run(load_catalogue(), identity, Selection())
    _ok(f"hello: {identity.name} {identity.version}, with the profiles: {', '.join(profiles)}")
    adapter = Adapter(launch)
    tried = [store for store in identity.stores if store.name in default_stores(identity)]
    with server_for(identity, [store.name for store in tried], Console().say):
        verdicts = [_passes(s.name, partial(_try_store, adapter, s, profiles)) for s in tried]
    return all(verdicts)


def _try_store(adapter: Adapter, store: Store, profiles: list[str]) -> bool:
    catalogue = load_catalogue()
    known = catalogue.capabilities
    trials = dict.fromkeys(_TRIALS[profile] for profile in profiles if profile in _TRIALS)
    with scratch_folder() as scratch, closing(adapter):
        for kind, trial, words in trials:
            recorder = Recorder({}, Wording(AGENT))
            stage = Stage(kind, adapter, recorder, scratch, store.name, Variant())
            stage.play(trial)
            if ending := stage.finish():
                raise ending
            _ok(f"{store.name}: {words}")
    usable = {
        need
        for scenario in catalogue.scenarios.values()
        for variant, _ in scenario.variants()
        for need in catalogue.needs(scenario, variant)
        if scenario.profile in profiles
    }
    if lacking := [name for name in known if name in usable.difference(store.capabilities)]:
        _note(f"{store.name} does not declare {', '.join(lacking)}")
    if unknown := [name for name in store.capabilities if name not in known]:
        _note(f"{store.name} declares {', '.join(unknown)}, which this turnproof does not know")
    return True


def _poll_and_restart(goal: Goal) -> None:
    monitor = goal.add_monitor(due=True)
    goal.bind("t1", monitor)
    goal.poll("t1", monitor, "r1")
    goal.restart()
    if not goal.records("poll"):
        raise Inconclusive(
            "After a poll and a restart, the readback has no poll record.",
            "Keep the state in the case's folder, and return its records from `read`.",
        )


def _send(run: Run) -> None:
    run.start()
    run.whole_turn()


def _send_by_keys(screen: Screen) -> None:
    screen.start_and_show()
    screen.begin_by_keys()


def _approve_and_work(intent: Intent) -> None:
    intent.work("discovery", intent.approved("Write the report"))


_SENDS = Run, _send, "starts a Run and takes a send through the witness's model"
_TRIALS: dict[str, tuple[type[Session], Callable[[Any], None], str]] = {
    "monitor": (Goal, _poll_and_restart, "opens, polls and reads back after a restart"),
    "interactive": _SENDS,
    "stop": _SENDS,
    "intent": (Intent, _approve_and_work, "proposes, approves and works under a Checkpoint"),
    "workbench": (Screen, _send_by_keys, "opens a screen, sends by keys and shows both labels"),
}


def _passes(subject: str, check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Inconclusive as error:
        show_block(problem_lines(f"INCONCLUSIVE {subject}", Problem(error.cause, error.next_step)))
        return False


def _ok(text: str) -> None:
    click.echo(f"{styled('passed', 'ok')}    {printable(text)}")


def _note(text: str) -> None:
    click.echo(f"{styled('inconclusive', 'note')}  {printable(text)}")
