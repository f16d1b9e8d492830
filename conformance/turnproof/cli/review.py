"""`turnproof review`. Each answer is signed and saved at once, so that it can stop at any point."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import click

from turnproof.base.errors import BadInput, Inconclusive, no_such
from turnproof.cli.case_view import show_case
from turnproof.cli.console import echo, say
from turnproof.cli.folders import folders_argument, refusing_the_unusable
from turnproof.cli.policy_file import artifacts_option, policy_and_inputs, policy_option
from turnproof.runner.machine import this_platform
from turnproof.runner.plan import matches
from turnproof_reports.evidence import Evidence, Result
from turnproof_reports.gate import signatures
from turnproof_reports.gate.inputs import Inputs
from turnproof_reports.gate.policy import Policy, ReviewCheck
from turnproof_reports.gate.records import Record, load_review, save_review
from turnproof_reports.gate.reviews import answers, watched_now
from turnproof_reports.saved import Saved
from turnproof_reports.text import shell_command

MAX_ANSWER = 5000


@click.command("review")
@folders_argument
@policy_option
@artifacts_option
@click.option("--key", type=Path, metavar="FILE", help="The default is ~/.ssh/id_ed25519.")
@click.option("--reviewer", metavar="NAME", help="The default is the signer that has the key.")
@click.option("--check", "names", multiple=True, metavar="NAME", help="Only this one, and anew.")
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-reviews.")
def review_command(
    *,
    folders: tuple[Path, ...],
    policy: Path | None,
    artifacts: tuple[Path, ...],
    key: Path | None,
    reviewer: str | None,
    names: tuple[str, ...],
    out: Path | None,
) -> None:
    """Answer the policy's human checks for the build that the evidence is about.

    Run it again to go on where you stopped. The status is 0 if every check that can be answered
    here has passed, 1 if one has failed, and 3 if one is still open.
    """
    out, key = out or Path("turnproof-reviews"), key or Path.home() / ".ssh" / "id_ed25519"
    chosen, inputs = policy_and_inputs(
        policy,
        [*folders, out] if out.is_dir() and not _is_within(out, folders) else folders,
        artifacts,
    )
    if inputs.flaws or not inputs.artifacts:
        cause = inputs.flaws[0].cause if inputs.flaws else "There is no evidence to review."
        gate = shell_command(["turnproof", "gate", *map(str, folders)])
        raise BadInput(
            cause, f"A review needs runs of one build. `{gate}` lists the steps to them."
        )
    checks = {check.name: check for check in chosen.check_tables()}
    for name in (names := tuple(map(str.lower, names))):
        if name not in checks:
            raise no_such("check", name, checks, "See the policy.")
    with refusing_the_unusable():
        sitting = _Sitting(chosen, inputs, key, _signer(key, chosen, reviewer), out)
        out.mkdir(parents=True, exist_ok=True)
        for artifact in inputs.artifacts.values():
            say(f"Reviewing {artifact.name} ({artifact.sha256[:12]}) as {sitting.reviewer}")
        due = list(names) or [name for name, found in sitting.here().items() if found == "missing"]
        try:
            for number, name in enumerate(due, 1):
                click.secho(f"\nCheck {number} of {len(due)}: {name}", bold=True)
                sitting.take(checks[name])
        except (click.Abort, KeyboardInterrupt):
            echo("\nPaused. Every answer so far is saved.")
    echo("")
    for answer in answers(chosen, inputs):
        carried = " (carried forward)" if answer.carried_forward else ""
        say(f"{answer.outcome:8}{answer.title}{carried}")
    if not _is_within(out, folders):
        say(f"Give {out} to `turnproof gate`, with the evidence.")
    outcomes = set(sitting.here().values())
    sys.exit(
        1 if "failed" in outcomes else Inconclusive.exit_status if "missing" in outcomes else 0
    )


def _is_within(out: Path, folders: tuple[Path, ...]) -> bool:
    return any(folder.resolve() in (out.resolve(), out.resolve().parent) for folder in folders)


@dataclass
class _Sitting:
    policy: Policy
    inputs: Inputs
    key: Path
    reviewer: str
    out: Path
    terminal: str | None = None

    def here(self) -> dict[str, str]:
        """The outcome of each check that can be answered on this platform."""
        found = answers(self.policy, self.inputs)
        return {a.check: a.outcome for a in found if a.platform in (None, this_platform().key)}

    def take(self, check: ReviewCheck) -> None:
        cases, shown = list(self._cases_of(check)), 0
        say(check.ask or "")
        echo(f"Try it yourself. The evidence has {len(cases) or 'no'} cases for it.")
        while True:
            menu = ("[n]ext case, " if cases else "") + "[p]ass, [f]ail, [s]kip or [q]uit"
            choice = _asked(menu).lower()
            if choice in ("n", "next") and cases:
                run, result = cases[shown % len(cases)]
                show_case(result, run.traces[result.id])
                shown += 1
                place = f"{(shown - 1) % len(cases) + 1} of {len(cases)}"
                say(f"That was case {place}. {check.ask}")
            elif choice in ("q", "quit"):
                raise click.Abort
            elif choice in ("s", "skip"):
                return
            elif choice in ("p", "pass", "f", "fail"):
                self._record(check, passed=choice.startswith("p"))
                return

    def _record(self, check: ReviewCheck, *, passed: bool) -> None:
        notes = _asked("What did you try, and what did you see?")
        guess = f"{os.getenv('TERM_PROGRAM', '')} {os.getenv('TERM_PROGRAM_VERSION', '')}".strip()
        self.terminal = self.terminal or _asked("Your terminal and its version", guess or None)
        record = Record(
            check=check.name,
            ask=check.ask or "",
            outcome="passed" if passed else "failed",
            notes=notes,
            reviewer=self.reviewer,
            agent=_asked("The agent and its version") if check.names_agent else None,
            time=datetime.now(UTC),
            platform=this_platform(),
            terminal=self.terminal,
            artifacts=sorted(self.inputs.artifacts),
            evidence=[run.sha256 for run in self.inputs.runs],
            watched=watched_now(check, self.inputs),
        )
        path = save_review(self.out, record, self.key)
        self.inputs.reviews.append(load_review(path, self.policy.signers))
        say(f"Signed {path}")

    def _cases_of(self, check: ReviewCheck) -> Iterator[tuple[Saved[Evidence], Result]]:
        """This platform's first, and each variant once."""
        seen = set()
        for run in sorted(
            self.inputs.runs, key=lambda r: r.report.platform.key != this_platform().key
        ):
            for result in run.report.results:
                variant = result.id.replace(f"[{result.store}", "[", 1)
                wanted = any(matches(p, result.id, result.scenario) for p in check.scenarios or ())
                if wanted and result.id in run.traces and variant not in seen:
                    seen.add(variant)
                    yield run, result


def _asked(question: str, default: str | None = None) -> str:
    while True:
        answer = str(click.prompt(question, default, prompt_suffix=" > ")).strip()
        if 0 < len(answer) <= MAX_ANSWER:
            return answer.encode("utf-8", "replace").decode()
        echo(f"Give from 1 to {MAX_ANSWER} characters.")


def _signer(key: Path, policy: Policy, wanted: str | None) -> str:
    """Found before the first question, so that no answer is given in vain."""
    trial = b"Who has this key?"
    signature = signatures.sign(trial, key)
    names = [name.strip('"') for line in policy.signers for name in line.split()[0].split(",")]
    for name in [wanted] if wanted else names:
        if signatures.verify(trial, signature, name, policy.signers) == "valid":
            return name
    raise BadInput(
        f"The policy does not allow {key} to sign" + (f" as {wanted}." if wanted else "."),
        'Add it to the policy: signers = ["YOUR-NAME ssh-ed25519 AAAA..."], from its .pub file.',
    )
