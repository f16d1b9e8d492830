"""`turnproof gate`."""

import sys
from pathlib import Path

import click

from turnproof.base.config import find_config
from turnproof.cli import naming
from turnproof.cli.console import echo, say, show_block
from turnproof.cli.folders import check_apart, folders_argument
from turnproof.cli.output import output_folder
from turnproof.cli.policy_file import (
    artifacts_option,
    policy_and_inputs,
    policy_in_use,
    policy_option,
)
from turnproof.runner.machine import this_platform
from turnproof_reports.evidence import PATIENCE_S
from turnproof_reports.gate import views
from turnproof_reports.gate.decision import Release, decide
from turnproof_reports.gate.planner import Situation
from turnproof_reports.prose import named


@click.command("gate")
@folders_argument
@policy_option
@artifacts_option
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-release.")
def gate_command(
    *, folders: tuple[Path, ...], policy: Path | None, artifacts: tuple[Path, ...], out: Path | None
) -> None:
    """Decide on a release. Each DIR holds evidence, mutation results, reviews or folders of them.

    The status is 0 if the gate is open, and 1 if it is closed.
    """
    out_flags = naming.flags(out=out)
    check_apart(out := out or Path("turnproof-release"), folders)
    with output_folder(out, views.NAMES, replacing="release.json") as output:
        config, file = find_config(Path.cwd())
        situation = Situation(
            platform=this_platform().key,
            policy_file=policy_in_use(policy),
            policy_flags=naming.flags(policy=policy),
            out_flags=out_flags,
            usual_run=naming.run_template(config, file),
            has_a_source=bool(config.mutants.source),
            limits_scenarios=bool(config.scenarios),
            limits_patience=config.patience < PATIENCE_S,
        )
        release = decide(*policy_and_inputs(policy, folders, artifacts), situation)
        output.write(views.release_files(release))
        _show(release, out)
    sys.exit(0 if release.gate == "open" else 1)


def _show(release: Release, out: Path) -> None:
    if release.reasons:
        say("Why the gate is closed:")
        for reason in release.reasons:
            numbers = ", ".join(map(str, reason.steps))
            say(f"  - {reason.cause.strip()} (step{'s' if reason.steps[1:] else ''} {numbers})")
        echo("\nWhat to do, in this order:")
    for number, step in enumerate(release.steps, 1):
        say(f"{number:3}. {step.text}")
        for line in step.policy_lines:
            say(f"         {line}")
        if step.command:
            say(f"     next: {step.command}")
    carried = [answer.title for answer in release.reviews if answer.carried_forward]
    let_off = [
        f"{named(it.rule, release.rule_titles.get(it.rule, ''))} ({it.severity}), in {it.folder}"
        for it in release.let_off
    ]
    lines = [
        f"{release.gate.upper()} {views.headline(release)}",
        *([f"  Carried forward from an earlier build: {'; '.join(carried)}"] if carried else []),
        *(f"  Let off: {fault}" for fault in let_off),
        f"  Report: {out / 'index.html'}",
    ]
    show_block(lines)
