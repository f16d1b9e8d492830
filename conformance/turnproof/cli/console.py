"""Progress and results on the terminal: a bar for a person, plain lines for a log."""

import os
import sys
import time
from typing import TYPE_CHECKING, Self

import click

from turnproof_reports import prose
from turnproof_reports.evidence import Evidence, Result
from turnproof_reports.text import count, printable

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    **dict.fromkeys(("passed", "enforced", "open", "killed"), "green"),
    **dict.fromkeys(("failed", "violated", "closed", "survived"), "red"),
    **dict.fromkeys(("inconclusive", "advisory", "invalid"), "yellow"),
    "known-failure": "magenta",
}
_UNREMARKABLE = ("passed", "not-applicable", "killed")
_LONG_WAIT_S = 30


def echo(text: str) -> None:
    """A reader that has left, as `head` does, must cost neither the evidence nor the status."""
    try:
        click.echo(text)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(text: str) -> None:
    echo(printable(text))


def styled(state: str, text: str) -> str:
    if os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=_COLOURS.get(state.lower()), bold=state.isupper())


def show_block(lines: list[str]) -> None:
    echo(_block(lines))


def _block(lines: list[str]) -> str:
    state, _, rest = printable(lines[0]).partition(" ")
    return "\n".join(["", f"{styled(state, state)} {rest}", *map(printable, lines[1:])])


def show_verdict(evidence: Evidence) -> None:
    for lines in prose.findings(evidence):
        show_block(lines)
    title = f"{evidence.verdict.upper()} {prose.target_name(evidence)}: {prose.headline(evidence)}"
    isolation = prose.isolation_words(evidence.target.isolation)
    facts = [
        *prose.finding_list(evidence),
        prose.rule_tally(evidence),
        f"{prose.case_tally(evidence)}, in {evidence.duration_s:.1f} s",
        prose.selection_note(evidence),
        prose.untested_note(evidence.results),
        isolation and f"It had {isolation}.",
    ]
    show_block([title, *(f"  {fact}" for fact in facts if fact)])


class Console:
    def __init__(self, noun: str = "case", *, names_failures: bool = True) -> None:
        """Without `names_failures` it tells of no single case, since its output is public."""
        self._noun, self._names_failures = noun, names_failures
        self._total = self._done = 0
        self._bar: Progress | None = None
        self._left_s, self._told_at = 0.0, time.monotonic()
        self._has_previewed = not names_failures

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def say(self, text: str) -> None:
        if self._names_failures or not self._total:
            say(text)

    def planned(self, title: str, total: int) -> None:
        self.say(f"Testing {title.removesuffix(' unknown')}: {count(total, self._noun)}")
        self._total = total
        if sys.stdout.isatty() and not os.environ.get("CI") and os.environ.get("TERM") != "dumb":
            from rich import progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}"),
                transient=True,
            )
            self._task = self._bar.add_task("", total=total)
            self._bar.start()

    def expect(self, seconds_left: float | None) -> None:
        self._left_s = seconds_left or 0
        words = _time_left(self._left_s)
        if self._bar is not None:
            self._bar.update(self._task, description=words)
        elif words and time.monotonic() - self._told_at >= _LONG_WAIT_S:
            self._told_at = time.monotonic()
            say(f"({words})")

    def preview(self, failure: list[str]) -> None:
        """The first failure in full, unless the report is about to come."""
        if not self._has_previewed and self._left_s >= _LONG_WAIT_S:
            self._has_previewed = True
            self._print(_block([*failure, ""]))

    def finished(self, result: Result) -> None:
        if not self._names_failures:
            return
        note = (
            ", ".join(prose.named(b.rule, b.failure.title) for b in result.breaks) or result.reason
        )
        remark = f"  {result.note}" if result.note else ""
        self.advance(result.outcome, f"{result.id}  {note or f'{result.duration_s:.2f} s'}{remark}")

    def advance(self, state: str, text: str) -> None:
        self._done += 1
        line = f"{styled(state, f'{state:14}')} {printable(text)}"
        if self._bar is None:
            echo(f"[{self._done:{len(str(self._total))}}/{self._total}] {line}")
            return
        self._bar.advance(self._task)
        if state not in _UNREMARKABLE:
            self._print(line)

    def _print(self, text: str) -> None:
        if self._bar is None:
            echo(text)
            return
        from rich.text import Text

        self._bar.console.print(Text.from_ansi(text), soft_wrap=True)


def _time_left(seconds: float) -> str:
    """It is a guess, so it is rounded, and a short wait gets none."""
    if seconds < _LONG_WAIT_S:
        return ""
    amount = f"{round(seconds, -1):.0f} s" if seconds < 95 else f"{round(seconds / 60)} min"
    return f"about {amount} left"
