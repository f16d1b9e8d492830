"""`turnproof doctor`: can this machine and this adapter carry a run? It judges no rule."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version

from msgspec.structs import replace

import turnproof
from turnproof.base.errors import AdapterSilent, Inconclusive, NoSuchThing
from turnproof.base.redaction import without_secrets
from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli.console import echo, show_block, styled
from turnproof.cli.interrupts import interruptible
from turnproof.cli.options import Settings, target_command
from turnproof.hosts.launch import Launch
from turnproof.hosts.postgres.server import server_for
from turnproof.hosts.sealing import seal
from turnproof.hosts.start import Start
from turnproof.runner.machine import this_platform
from turnproof.runner.plan import default_stores, profiles_to_run
from turnproof.session.adapter import Adapter
from turnproof.session.playthrough import Playthrough
from turnproof.session.recorder import Recorder
from turnproof.session.verb_group import HINT, LINK, Trial, drivers_for, verb_groups, verbs_of
from turnproof.wire.messages import VERBS, Store
from turnproof_reports.evidence import Problem, Selection
from turnproof_reports.prose import isolation_words, problem_lines
from turnproof_reports.text import printable, shorten

_UNNUMBERED = re.compile(r"^Step \d+")


@target_command("doctor")
def doctor_command(settings: Settings) -> None:
    """Check this machine, and a target's adapter verb by verb."""
    host, catalogue = this_platform(), load_catalogue()
    _ok(f"turnproof {turnproof.__version__} on Python {host.python}, {host.os} {host.arch}")
    _ok(f"pytest {version('pytest')} with pytest-xdist {version('pytest-xdist')}")
    _ok(f"{len(catalogue.requirements)} requirements in {len(catalogue.scenarios)} scenarios")
    subject = "hello"
    with interruptible():
        try:
            launch = replace(settings.target.prepare(echo), strict=True)
            if launch.is_sealed:
                seal()
            if kept_apart := settings.target.isolation(launch):
                _ok(f"It has {isolation_words(kept_apart)}")
            for sentence in settings.target.held_back(launch):
                _note(sentence)
            with _adapter_for(launch) as adapter:
                if first_link := settings.target.first_link:
                    subject = first_link[0]
                    adapter.connection()
                    _ok(f"{subject:12} {first_link[1]}")
                healthy = _examine(adapter)
        except Inconclusive as error:
            healthy = _complain(subject, error)
    if not healthy:
        sys.exit(Inconclusive.exit_status)
    noun = "target" if launch.is_our_client else "adapter"
    keep = ["--keep"] if (settings.config_folder / settings.config.out).exists() else []
    echo(f"\nThe {noun} works. No rule was judged; next:  {settings.command_line('run', *keep)}")


@contextmanager
def _adapter_for(launch: Launch) -> Iterator[Adapter]:
    """Where it can, one start of the target serves all the trials."""
    with (
        scratch_folder() as scratch,
        closing(Start(scratch, launch.call_limit_s)) as start,
        closing(Adapter(launch, start if launch.serves_several_cases else None)) as adapter,
    ):
        yield adapter


def _examine(adapter: Adapter) -> bool:
    identity = adapter.connection().identity
    profiles = profiles_to_run(load_catalogue(), identity, Selection())
    name = f"{identity.name} {identity.version}".removesuffix(" unknown")
    _ok(f"hello: {name}, with the profiles: {', '.join(profiles)}")
    stores = [store for store in identity.stores if store.name in default_stores(identity)]
    hints: set[str] = set()
    if any(store.postgres for store in stores):
        adapter.close()  # it was started before the server had an address
    with server_for(identity, [store.name for store in stores], echo):
        return all([_examine_store(adapter, s, profiles, s is stores[0], hints) for s in stores])  # noqa: C419


def _examine_store(
    adapter: Adapter, store: Store, profiles: list[str], in_full: bool, hints: set[str]
) -> bool:
    """Only the first store gets a line for each verb."""
    is_ours = adapter.launch.is_our_client  # and so its user knows of no verbs and no stores
    answered: set[str] = set()
    complaints: set[str] = set()
    trials = [
        trial
        for profile in profiles
        for group in verb_groups()
        for trial in group.trials
        if profile in trial.profiles and trial.variant.capabilities.issubset(store.capabilities)
    ]
    for trial in dict.fromkeys(trials):
        recorder, error, said = _played(adapter, store, trial)
        calls = [step for step in recorder.steps if step.call.partition("(")[0] in VERBS]
        for step in calls[: -1 if error else None]:
            verb = step.call.partition("(")[0]
            if in_full and verb not in answered and not is_ours:
                _ok(f"{verb:12} {shorten(without_secrets(step.answer), 75)}")
            answered.add(verb)
        for step in recorder.steps:
            if (in_full or store.tool) and step.call in (HINT, LINK) and step.answer not in hints:
                hints.add(step.answer)
                first, *rest = without_secrets(step.answer).split("\n")
                (_ok if step.call == LINK else _note)(first)
                for line in rest:
                    echo(f"        {printable(line)}")
        if isinstance(error, NoSuchThing):
            _note(without_secrets(error.cause))
        elif error is not None and (cause := _UNNUMBERED.sub("", error.cause)) not in complaints:
            complaints.add(cause)
            verb = calls[-1].call.partition("(")[0] if calls else "open"
            tried = store.tool.name if store.tool else "a test conversation"
            _complain(tried if is_ours else f"{verb}, on {store.name}", error, said)
        if isinstance(error, AdapterSilent):
            break
    if is_ours:
        return not complaints
    verbs = dict.fromkeys(verb for profile in profiles for verb in verbs_of(profile))
    if not complaints:
        _ok(f"{store.name}: {len(answered)} verbs were answered")
    elif in_full and (unreached := [verb for verb in verbs if verb not in answered]):
        _note(f"Not answered well, or not reached: {', '.join(unreached)}")
    _show_capabilities(store, profiles)
    return not complaints


def _played(
    adapter: Adapter, store: Store, trial: Trial
) -> tuple[Recorder, Inconclusive | None, str | None]:
    recorder = Recorder({})
    with scratch_folder() as scratch:
        playthrough = Playthrough(adapter, recorder, scratch, store.name, trial.variant)
        playthrough.play(trial.play, drivers_for(trial.play))
        ending = playthrough.finish()
    assert ending is None or isinstance(ending, Inconclusive)
    if ending is not None:
        ending.cause = playthrough.in_plain_words(ending.cause)
    recorder.steps = playthrough.in_plain_words(recorder.steps)
    return recorder, ending, playthrough.in_plain_words(playthrough.said)


def _show_capabilities(store: Store, profiles: list[str]) -> None:
    catalogue = load_catalogue()
    usable = {
        need
        for scenario in catalogue.scenarios.values()
        for variant, _ in scenario.variants()
        for need in catalogue.needs(scenario, variant)
        if scenario.profile in profiles and variant.of in (None, *profiles)
    }
    known = catalogue.capabilities
    if lacking := [name for name in known if name in usable.difference(store.capabilities)]:
        _note(f"{store.name} does not declare {', '.join(lacking)}")
    if unknown := [name for name in store.capabilities if name not in known]:
        _note(f"{store.name} declares {', '.join(unknown)}, which this turnproof does not know")


def _complain(subject: str, error: Inconclusive, said: str | None = None) -> bool:
    news = f" It said: {shorten(said, 600)}" if said and said[:100] not in error.cause else ""
    problem = without_secrets(Problem(error.cause + news, error.next_step))
    show_block([*problem_lines(f"INCONCLUSIVE {subject}", problem), ""])
    return False


def _ok(text: str) -> None:
    echo(f"{styled('passed', 'ok')}    {printable(text)}")


def _note(text: str) -> None:
    echo(f"{styled('inconclusive', 'note')}  {printable(text)}")
