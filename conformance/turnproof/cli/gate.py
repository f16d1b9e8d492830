"""`turnproof gate`."""

import sys
from pathlib import Path

import click

from turnproof.cli.console import say, show_block
from turnproof.cli.folders import check_apart, folders_argument
from turnproof.cli.output import cleared_output, write_output
from turnproof.cli.policy_file import policy_and_inputs, policy_option
from turnproof.config import find_config
from turnproof_reports.gate import views
from turnproof_reports.gate.decision import decide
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
    with cleared_output(out, views.NAMES, replacing="release.json"):
        chosen, inputs = policy_and_inputs(policy, folders, artifacts)
        inputs.has_a_source = bool(find_config(Path.cwd())[0].mutants.source)
        release = decide(chosen, inputs, shell_command(review))
    write_output(out, views.release_files(release))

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
    sys.exit(0 if release.gate == "open" else 1)
