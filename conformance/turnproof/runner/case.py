"""Runs one case and decides its outcome."""

import math
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from turnproof.catalogue.loading import Catalogue
from turnproof.catalogue.source import rule_blocks
from turnproof.connection import Adapter
from turnproof.errors import AdapterSilent, Inconclusive, NoSuchThing
from turnproof.redaction import without_secrets
from turnproof.runner.plan import Case
from turnproof.session.driver import Driver
from turnproof.session.playthrough import Ending, Playthrough
from turnproof.session.recorder import REPORT_IT, OutOfReach, Recorder, RuleBroken
from turnproof.verb_group import drivers_for
from turnproof_reports.evidence import Break, Isolation, Problem, Result, Trace
from turnproof_reports.text import shorten

_MOST_SAID, _FRESH_TRIES = 600, 2
_BAD = ("failed", "inconclusive")
_NO_TRACE = msgspec.Raw(b"null")


class Finished(msgspec.Struct):
    result: Result
    encoded_trace: msgspec.Raw = _NO_TRACE
    """Read into objects, a long one takes ten times the memory."""
    timed_out: bool = False
    isolation: tuple[Isolation, ...] = ()
    """What a worker on another machine could give the target."""

    @property
    def trace(self) -> Trace | None:
        return msgspec.json.decode(self.encoded_trace, type=Trace) if self.was_played else None

    @property
    def was_played(self) -> bool:
        return self.encoded_trace != _NO_TRACE


def run_case(catalogue: Catalogue, case: Case, adapter: Adapter, scratch: Path) -> Finished:
    """What goes wrong after other cases counts only if it does on a fresh start too."""
    if not adapter.launch.serves_several_cases:
        return _run_once(catalogue, case, adapter, scratch)
    first, was_fresh = _run_in_tenure(catalogue, case, adapter, scratch)
    if was_fresh or first.result.outcome not in _BAD:
        return first
    is_a_break = first.result.outcome == "failed"
    for _try in range(_FRESH_TRIES if is_a_break else 1):
        adapter.begin_afresh(scratch)
        again, _ = _run_in_tenure(catalogue, case, adapter, scratch)
        if again.result.outcome == "failed":
            break
    else:
        again = _in_doubt(first) if is_a_break else again
    again.result.started_at = began = first.result.started_at or time.time()
    again.result.duration_s = round(time.time() - began, 4)
    return again


def _run_in_tenure(
    catalogue: Catalogue, case: Case, adapter: Adapter, scratch: Path
) -> tuple[Finished, bool]:
    if (tenure := adapter.tenure) is None or tenure.is_over:
        tenure = adapter.begin_afresh(scratch)
    tenure.cases += 1
    finished = _run_once(catalogue, case, adapter, scratch)
    tenure.is_spoilt = finished.result.outcome in _BAD
    return finished, tenure.cases == 1


def _in_doubt(broken: Finished) -> Finished:
    """The witness saw the break, so it is no pass. Yet an earlier case may have caused it."""
    problem = Problem(
        f"It broke {broken.result.violated} after other cases, and not on {_FRESH_TRIES} fresh "
        "starts. The steps are those of the break.",
        "Look for a race, or for state that conversations share. Or set fresh = true in its file.",
    )
    result = replace(broken.result, outcome="inconclusive", problem=problem, held=())
    return replace(broken, result=replace(result, violated=None, failure=None, also=[]))


def _run_once(catalogue: Catalogue, case: Case, adapter: Adapter, scratch: Path) -> Finished:
    scenario = catalogue.scenarios[case.scenario]
    variant, arguments = next(pair for pair in scenario.variants() if pair[0].name == case.variant)

    def play(*drivers: Driver) -> None:
        # Without pytest's rewriting, `python -O` would drop the asserts.
        if "@pytest_ar" not in scenario.journey.__globals__:
            raise Inconclusive("The journey's asserts are not being recorded.", REPORT_IT)
        scenario.journey(*drivers, *arguments)
        met = {*recorder.blocks_held, *recorder.skipped, *(b.rule_id for b in recorder.breaks)}
        if unchecked := [rule for rule in case.rules if rule not in met]:
            raise Inconclusive(f"The journey never checked {', '.join(unchecked)}.", REPORT_IT)

    rules = {rule: catalogue.requirements[rule] for rule in case.rules}
    recorder = Recorder(rules, untestable=dict(case.untestable))
    result = case.result("passed")
    result.started_at, started = round(time.time(), 3), time.perf_counter()
    playthrough = Playthrough(adapter, recorder, scratch, case.store, variant)
    playthrough.play(play, drivers_for(scenario.journey))
    ending = playthrough.finish()
    result.duration_s = round(time.perf_counter() - started, 4)

    _judge(result, recorder, ending, rule_blocks(scenario.journey.__code__))
    requests = recorder.requests
    if telling := [each for each in requests if each.is_faulty] or requests:
        result.model_format = min(telling, key=lambda each: each.is_aside).format
    for broken in result.breaks:
        if rules[broken.rule].providers and broken.failure.basis is None:
            basis = rules[broken.rule].basis_for(recorder.speaks, result.model_format)
            broken.failure.basis = basis
    if result.outcome in ("passed", "not-applicable"):
        requests = [each for each in requests if each.is_faulty][:1] or requests[-1:]
    trace = Trace(id=case.id, steps=recorder.steps, log=adapter.take_log(), requests=requests)
    trace = without_secrets(trace)
    if result.outcome in _BAD:
        result.said = _news_in(without_secrets(playthrough.said), trace.log, result.problem)
    encoded = msgspec.Raw(msgspec.json.encode(trace))
    return Finished(result, encoded, timed_out=isinstance(ending, AdapterSilent))


def _judge(result: Result, recorder: Recorder, ending: Ending, blocks: Mapping[str, float]) -> None:
    breaks: dict[str, Break] = {}
    broken = [each for each in [*recorder.breaks, ending] if isinstance(each, RuleBroken)]
    for each in sorted(broken, key=lambda each: -(each.failure.late_s or math.inf)):
        breaks.setdefault(each.rule_id, Break(each.rule_id, without_secrets(each.failure)))
    result.held = tuple(
        rule
        for rule in result.rules
        if rule not in breaks and rule not in recorder.cut_short
        if recorder.blocks_held[rule] >= (blocks[rule] if ending else 1)
    )
    result.note, skipped = without_secrets(recorder.remark), recorder.skipped
    if isinstance(ending, NoSuchThing):
        skipped = {r: ending.cause for r in result.rules if r not in result.held} | skipped
    result.skipped = without_secrets(skipped)
    if breaks:
        result.put_breaks(list(breaks.values()))
    elif isinstance(ending, Inconclusive) and not isinstance(ending, NoSuchThing | OutOfReach):
        result.outcome = "inconclusive"
        result.problem = without_secrets(Problem(ending.cause, ending.next_step))
    elif not result.held:
        result.outcome, result.reason = "not-applicable", next(iter(result.skipped.values()))


def _news_in(said: str | None, log: str, problem: Problem | None) -> str | None:
    """Unless the cause has it. A log is only a last resort, since it may be about anything."""
    lines = [line.strip() for line in log.splitlines() if any(map(str.isalpha, line))]
    if not (words := said or (lines[-1] if lines and problem else None)):
        return None
    if problem and words[:100] in problem.cause:
        return None
    return shorten(said or f"Its log ends: {words}", _MOST_SAID)
