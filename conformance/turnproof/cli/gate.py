"""`turnproof gate`."""

import sys
from pathlib import Path

import click

from turnproof.base.config import find_config
from turnproof.cli import naming
from turnproof.cli.console import say, show_block
from turnproof.cli.folders import check_apart, folders_argument
from turnproof.cli.output import output_folder
from turnproof.cli.policy_file import policy_and_inputs, policy_option
from turnproof_reports.gate import views
from turnproof_reports.gate.decision import Release, decide
from turnproof_reports.text import shell_command


@click.command("gate")
@folders_argument
@policy_option
@click.option(
    "--artifact",
    "artifacts",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="What is to be released. Repeat it if each platform has its own.",
)
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-release.")
def gate_command(
    *, folders: tuple[Path, ...], policy: Path | None, artifacts: tuple[Path, ...], out: Path | None
) -> None:
    """Decide on a release. Each DIR holds evidence, mutation results, reviews or folders of them.

    The status is 0 if the gate is open, and 1 if it is closed.
    """
    check_apart(out := out or Path("turnproof-release"), folders)
    review = ["turnproof", "review", *map(str, folders)]
    review += ["--policy", str(policy)] if policy else []
    with output_folder(out, views.NAMES, replacing="release.json") as output:
        config, file = find_config(Path.cwd())
        usual_run = naming.run_template(config, file)
        chosen, inputs = policy_and_inputs(policy, folders, artifacts, usual_run)
        inputs.has_a_source = bool(config.mutants.source)
        release = decide(chosen, inputs, shell_command(review))
        output.write(views.release_files(release))
        _show(release, out)
    sys.exit(0 if release.gate == "open" else 1)


def _show(release: Release, out: Path) -> None:
    for number, reason in enumerate(release.reasons, 1):
        say(f"{number:3}. {reason.cause}")
        say(f"     next: {reason.command}")
    if any("--keep" in reason.command for reason in release.reasons):
        say("     These write to new folders. Leave out the ones that they replace.")
    carried = [answer.title for answer in release.reviews if answer.carried_forward]
    lines = [
        f"{release.gate.upper()} {views.headline(release)}",
        *([f"  Carried forward from an earlier build: {'; '.join(carried)}"] if carried else []),
        f"  Report: {out / 'index.html'}",
    ]
    show_block(lines)
