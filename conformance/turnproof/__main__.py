"""The `turnproof` command."""

import gc
import importlib
import io
import sys
import traceback

import click

import turnproof
from turnproof.base.errors import Inconclusive, TurnproofError
from turnproof_reports.text import printable

# Each command's module is imported only when it runs, to keep `--help` quick.
_COMMANDS = {
    "init": ("cli.init", "Write a starter adapter, a config and a CI workflow."),
    "run": ("cli.run", "Run the catalogue against a target and write the evidence."),
    "mutants": ("cli.mutants", "Check that the catalogue fails when the target is broken."),
    "explore": ("cli.explore", "Walk a target at random and compare it with a model."),
    "replay": ("cli.replay", "Run a saved counterexample on a target."),
    "score": ("verbs.intent.score", "Score a target's reading of corrections. It gates nothing."),
    "merge": ("cli.folders", "Join the shards of a run."),
    "compare": ("cli.compare", "Show what changed between runs, or targets side by side."),
    "finding": ("cli.folders", "Print a failed case as a report in Markdown."),
    "baseline": ("cli.baseline", "Write a baseline from saved evidence."),
    "review": ("cli.review", "Take a person through the human checks, and sign each answer."),
    "gate": ("cli.gate", "Decide on a release, from its evidence and reviews."),
    "list": ("cli.listing", "List the requirements and scenarios."),
    "explain": ("cli.browse", "Explain a requirement, scenario or capability."),
    "doctor": ("cli.doctor", "Check this machine and a target's adapter."),
    "schema": ("cli.browse", "Print the protocol's JSON Schema."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"turnproof.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TurnproofError as error:
            from turnproof.base.redaction import without_secrets

            click.echo(f"error: {printable(without_secrets(error.cause))}", err=True)
            click.echo(f"next:  {printable(error.next_step)}", err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(Inconclusive.exit_status)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except OSError as error:
            click.echo(f"error: {printable(str(error))}", err=True)
            click.echo("next:  Check the free space and the permissions there.", err=True)
            ctx.exit(Inconclusive.exit_status)
        except Exception:
            # Python's own status for a crash is 1, which would say that a rule was broken.
            traceback.print_exc()
            click.echo("This is a fault in turnproof, and not in the target. Report it.", err=True)
            ctx.exit(Inconclusive.exit_status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(turnproof.__version__, prog_name="turnproof")
def _turnproof() -> None:
    """Checks that an AI-agent runtime keeps its promises at its control points.

    Exit status: 0 conforms, 1 a rule was broken or the gate is closed, 2 bad usage or input,
    3 inconclusive.
    """


def main() -> None:
    gc.set_threshold(50_000)  # with the default, a tenth of a short run is a search for cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Left to itself, Click would expand `*` in a selection or an adapter's command on Windows.
    try:
        _turnproof(prog_name="turnproof", windows_expand_args=False)
    finally:
        gc.freeze()  # nor need the exit search


if __name__ == "__main__":
    main()
