"""`turnproof score`: how well a target reads corrections. It is a figure, and no verdict."""

import json
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import click
import msgspec

from turnproof.base.errors import BadInput, Inconclusive, NoSuchThing
from turnproof.base.scratch import scratch_folder
from turnproof.base.toml_file import read_text
from turnproof.catalogue.loading import load_catalogue
from turnproof.catalogue.scenario import Variant
from turnproof.cli import options
from turnproof.cli.console import echo, say
from turnproof.cli.interrupts import interruptible
from turnproof.runner.plan import default_stores, profiles_to_run
from turnproof.session.adapter import Adapter
from turnproof.session.playthrough import Playthrough
from turnproof.session.recorder import CallRefused, Recorder
from turnproof.verbs.intent.driver import Intent
from turnproof.verbs.intent.messages import Change
from turnproof_reports.evidence import Selection

_A_LINE = 'Give each line as {"intent": ["an item"], "utterance": "...", "operation": "ADD"}.'


class _Correction(msgspec.Struct):
    intent: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    utterance: str
    operation: Change
    removed: tuple[int, ...] = ()
    read_as: str = "refused"
    read_as_removing: tuple[int, ...] = ()


@options.target_command("score")
@click.argument("file", type=Path)
@click.option("--misses", is_flag=True, help="List each case that was misread.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def score_command(settings: options.Settings, file: Path, misses: bool, as_json: bool) -> None:
    """Give a target each labelled correction in FILE, and count how it reads them."""
    cases = _cases_in(file)
    launch = settings.target.prepare(echo)
    with interruptible(), scratch_folder() as scratch, closing(Adapter(launch)) as adapter:
        identity = adapter.connection().identity
        profiles_to_run(load_catalogue(), identity, Selection(profiles=("intent",)))
        store = default_stores(identity)[-1]
        for case in cases:
            recorder = Recorder({}, keep_answers=False)
            played = Playthrough(adapter, recorder, scratch, store, Variant())
            played.play(partial(_try, case), [Intent])
            if isinstance(ending := played.finish(), Inconclusive):
                raise ending

    counts = _counts(cases)
    if as_json:
        click.echo(json.dumps({"format": 1, **counts}, indent=2))
        return
    for case in cases if misses else ():
        if case.read_as != case.operation:
            say(f"{case.operation} read as {case.read_as}: {case.utterance}")
    say(f"{identity.name} {identity.version} on {file}")
    for words, part, whole in [
        ("Right operation", "right_operation", "cases"),
        ("Right operation and items", "right_items", "cases"),
        ("Asked about", "asked", "cases"),
        ("Wrong operation or items", "wrong", "cases"),
        ("Retractions read as RETRACT", "retractions_read", "retractions"),
        ("Retractions read as ADD or MODIFY", "retractions_made_work", "retractions"),
        ("Retractions with any new item", "retractions_with_an_item", "retractions"),
    ]:
        share = f"{counts[part] / counts[whole]:7.1%}" if counts[whole] else ""
        echo(f"  {words:34}{counts[part]:5} of {counts[whole]:<5}{share}")


def _try(case: _Correction, intent: Intent) -> None:
    before = intent.propose(*case.intent)
    with suppress(CallRefused, NoSuchThing):
        after = intent.correct(case.utterance)
        if after.operation is None:
            intent.give_up("The corrected Checkpoint has no `operation`, so it cannot be scored.")
        case.read_as = after.operation
        gone = (index for index, item in enumerate(before.items) if item not in after.items)
        case.read_as_removing = tuple(gone)


def _counts(cases: list[_Correction]) -> dict[str, int]:
    right = [case for case in cases if case.read_as == case.operation]
    retractions = Counter(case.read_as for case in cases if case.operation == "RETRACT")
    exact = [case for case in right if case.read_as_removing == tuple(sorted(case.removed))]
    asked = sum(case.read_as == "UNCLEAR" != case.operation for case in cases)
    return {
        "cases": len(cases),
        "right_operation": len(right),
        "right_items": len(exact),
        "retractions": retractions.total(),
        "retractions_read": retractions["RETRACT"],
        "retractions_made_work": retractions["ADD"] + retractions["MODIFY"],
        "retractions_with_an_item": sum(
            retractions[name] for name in ("ADD", "MODIFY", "REPLACE", "SUPERSEDE")
        ),
        "asked": asked,
        "wrong": len(cases) - len(exact) - asked,
    }


def _cases_in(file: Path) -> list[_Correction]:
    cases = []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        try:
            if line.strip():
                fields = {k.lower(): v for k, v in msgspec.json.decode(line, type=dict).items()}
                fields = {k: v for k, v in fields.items() if not k.startswith("read_as")}
                if isinstance(fields.get("operation"), str):
                    fields["operation"] = fields["operation"].strip().upper()
                cases.append(msgspec.convert(fields, _Correction))
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(f"{file}, line {number}: {error}.", _A_LINE) from None
    if not cases:
        raise BadInput(f"{file} has no cases.", _A_LINE)
    return cases
