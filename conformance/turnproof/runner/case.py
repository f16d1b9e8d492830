"""Runs one case and decides its outcome."""

import shutil
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import msgspec

from turnproof.connection import Adapter
from turnproof.errors import AdapterSilent, Inconclusive
from turnproof.journey import AGENT, PEER, Goal
from turnproof.journey.catalogue import Catalogue
from turnproof.journey.recorder import CallRefused, Recorder, RuleBroken, current
from turnproof.journey.source import rule_blocks
from turnproof.journey.wording import Wording
from turnproof.protocol import Close, Open
from turnproof.runner.plan import Case
from turnproof_reports.evidence import Problem, Result, Trace

_REPORT_IT = "This is a fault in turnproof or its catalogue, and not in the target. Report it."


class Finished(msgspec.Struct):
    result: Result
    trace: Trace | None = None
    timed_out: bool = False


def run_case(catalogue: Catalogue, case: Case, adapter: Adapter, scratch: Path) -> Finished:
    scenario = catalogue.scenarios[case.scenario]
    variant, arguments = next(pair for pair in scenario.variants() if pair[0].name == case.variant)
    recorder = Recorder({rule: catalogue.requirements[rule] for rule in case.rules}, Wording(AGENT))
    # The folder's name must not tell the target which scenario this is.
    folder = tempfile.mkdtemp(prefix="case-", dir=scratch)
    opening = Open(
        folder=folder,
        store=case.store,
        agents=(AGENT, PEER) if variant.peer else (AGENT,),
        claims="hard" if variant.hard_leases else "soft",
        quota=variant.quota,
    )

    def play() -> None:
        # Without pytest's rewriting, `python -O` would drop the asserts.
        if "@pytest_ar" not in scenario.journey.__globals__:
            raise Inconclusive("The journey's asserts are not being recorded.", _REPORT_IT)
        scenario.journey(Goal(adapter, recorder, opening), *arguments)
        if unchecked := [rule for rule in case.rules if not recorder.blocks_held[rule]]:
            raise Inconclusive(f"The journey never checked {', '.join(unchecked)}.", _REPORT_IT)

    result = case.result("passed")
    result.started_at, started = round(time.time(), 3), time.perf_counter()
    ending = _ending_of(play, recorder)
    if adapter.running:
        closing = _ending_of(lambda: adapter.call(Close()), recorder)
        ending = ending or closing
    result.duration_s = round(time.perf_counter() - started, 4)
    shutil.rmtree(folder, ignore_errors=True)

    result.held = case.rules
    if ending is not None:
        blocks = rule_blocks(scenario.journey.__code__)
        result.held = tuple(r for r in case.rules if recorder.blocks_held[r] >= blocks[r])
    if isinstance(ending, RuleBroken):
        result.outcome, result.violated, result.failure = "failed", ending.rule_id, ending.failure
    elif ending is not None:
        result.outcome, result.problem = "inconclusive", Problem(ending.cause, ending.next_step)
    trace = Trace(id=case.id, steps=recorder.steps, log=adapter.take_log())
    return Finished(result, trace, timed_out=isinstance(ending, AdapterSilent))


def _ending_of(play: Callable[[], object], recorder: Recorder) -> RuleBroken | Inconclusive | None:
    token = current.set(recorder)
    try:
        play()
    except (RuleBroken, Inconclusive) as ending:
        return ending
    except CallRefused as refused:
        return refused.outside_any_rule()
    except AssertionError as error:
        check, expected, got = recorder.explain(error)
        return Inconclusive(
            f"The case could not be prepared: `{check}` expected {expected} and got {got}.",
            "Check the capabilities that the adapter declares.",
        )
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(where.filename).name}, line {where.lineno}"
        return Inconclusive(f"The journey stopped at {place}: {error!r}.", _REPORT_IT)
    finally:
        current.reset(token)
    return None
