"""Plays one case once, and decides its outcome from its journey and its timeline.

| What happened                                       | Outcome          |
|-----------------------------------------------------|------------------|
| A journey or a standing check found a rule broken   | `failed`         |
| The journey could not get to its end                | `inconclusive`   |
| None of its rules had anything to judge             | `not-applicable` |
| Anything else                                       | `passed`         |

The timeline grows for as long as the target runs, so a `Play` can be judged again later.
"""

import math
import time
from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from turnproof.base.errors import AdapterSilent, Inconclusive, NoSuchThing
from turnproof.base.redaction import without_secrets
from turnproof.catalogue.loading import Catalogue
from turnproof.catalogue.source import rule_blocks
from turnproof.runner.as_test import as_test
from turnproof.runner.judging import Findings, happenings, judge
from turnproof.runner.plan import Case
from turnproof.runner.story import told
from turnproof.session.adapter import Adapter
from turnproof.session.driver import Driver
from turnproof.session.playthrough import Playthrough
from turnproof.session.recorder import REPORT_IT, OutOfReach, Recorder, RuleBroken
from turnproof.session.verb_group import drivers_for
from turnproof.timeline import Requested
from turnproof.timeline.received import as_received
from turnproof_reports.evidence import Break, Isolation, Problem, Result, Trace
from turnproof_reports.text import shorten

_MOST_SAID = 600
_NO_TRACE = msgspec.Raw(b"null")
_NOTHING_TO_JUDGE = "Nothing happened that its standing check could judge."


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


class Play:
    def __init__(self, catalogue: Catalogue, case: Case, adapter: Adapter, scratch: Path) -> None:
        self.case, self._catalogue = case, catalogue
        self._scenario = scenario = catalogue.scenarios[case.scenario]
        variant, arguments = scenario.variant_named(case.variant)
        self._blocks = rule_blocks(scenario.journey.__code__)
        rules = {rule: catalogue.requirements[rule] for rule in case.rules}
        # The timeline of a generated case says all that its hundreds of answers would.
        self._recorder = recorder = Recorder(
            rules, untestable=dict(case.untestable), keep_answers=scenario.generator is None
        )

        def journey(*drivers: Driver) -> None:
            # Without pytest's rewriting, `python -O` would drop the asserts.
            if "@pytest_ar" not in scenario.journey.__globals__:
                raise Inconclusive("The journey's asserts are not being recorded.", REPORT_IT)
            scenario.journey(*drivers, *arguments)
            met = {*recorder.blocks_held, *recorder.skipped, *(b.rule_id for b in recorder.breaks)}
            if unchecked := [r for r in case.rules if r not in {*met, *scenario.proves}]:
                raise Inconclusive(f"The journey never checked {', '.join(unchecked)}.", REPORT_IT)

        self.started_at, started = round(time.time(), 3), time.perf_counter()
        self._playthrough = Playthrough(adapter, recorder, scratch, case.store, variant)
        self._playthrough.play(journey, drivers_for(scenario.journey))
        self._ending = self._playthrough.finish()
        self.duration_s, self._log = round(time.perf_counter() - started, 4), adapter.take_log()
        self._film = adapter.take_film()
        self.timed_out = isinstance(self._ending, AdapterSilent)
        self.went_well = isinstance(self._ending, NoSuchThing | None) and not recorder.breaks
        """The journey has left the target in a state that is known."""
        self._judged_as: object = None
        self.judge()

    def judge(self) -> bool:
        """Sets `result` by the timeline as it is now, and gives whether either has changed."""
        self.timeline, ending = self._playthrough.timeline(), self._ending
        # A rule is the case's own only once the journey has brought its situation about.
        reached = [r for r in self.case.rules if ending is None or self._recorder.blocks_held[r]]
        findings, identity = Findings(), self._playthrough.identity
        try:
            if identity is not None:
                about = self._catalogue, self.timeline, identity, self.case.store, reached
                findings = judge(*about, is_generated=self._scenario.generator is not None)
        except Inconclusive as error:
            ending = error
        if ending is None and (wait := findings.unexplained_wait):
            ending = Inconclusive(wait.cause, wait.next_step)
        self.result = self._playthrough.in_plain_words(self._result(findings, ending))
        self._checks, self._standing = findings.checks, findings.breaks
        before = self._judged_as
        self._judged_as = len(self.timeline.events), self.result.held, self.result.broken_rules
        return self._judged_as != before

    def trace(self, *, in_full: bool) -> Trace:
        requests = self._recorder.requests
        if not in_full:
            requests = [each for each in requests if each.is_faulty][:1] or requests[-1:]
        failures = [each.failure for each in self.result.breaks]
        looked_at = {each.request for each in failures} - {each.event for each in requests}
        asked = enumerate(self.timeline.of(Requested), 1)
        requests = [*requests, *(as_received(e, n) for n, e in asked if e.number in looked_at)]
        trace = Trace(
            id=self.case.id,
            steps=self._recorder.steps,
            log=self._log,
            requests=requests,
            timeline=list(happenings(self.timeline, {e.number for f in failures for e in f.story})),
            checks=self._checks,
            film=self._film() if self._film and in_full else None,
            start=self._playthrough.start_id if self.timeline.events else None,
        )
        if breaks := [*self._standing, *self.result.breaks]:
            first = next((b for b in self._standing if b.rule == self.result.violated), breaks[0])
            trace.as_test = as_test(self.timeline, first, is_standing=bool(self._standing))
        return self._playthrough.in_plain_words(trace)

    def _result(self, findings: Findings, ending: RuleBroken | Inconclusive | None) -> Result:
        result, recorder = self.case.result("passed"), self._recorder
        result.started_at, result.duration_s = self.started_at, self.duration_s
        requests = [each for each in recorder.requests if each.is_faulty] or recorder.requests
        if requests:
            result.model_format = min(requests, key=lambda each: each.is_aside).format
        breaks = self._breaks(findings, result.model_format)
        # A user's rule may have no scenario, and is then proved wherever its check has work.
        result.rules += tuple(
            sorted(findings.proven.keys() - self._catalogue.rules_with_a_scenario)
        )
        skipped = dict(recorder.skipped)
        for rule in result.rules if ending is None else ():
            if rule in self._scenario.proves and rule not in {*findings.proven, *breaks}:
                skipped.setdefault(rule, _NOTHING_TO_JUDGE)
        result.held = tuple(
            r for r in result.rules if r not in breaks and self._has_held(r, findings)
        )
        if isinstance(ending, NoSuchThing):
            skipped = {r: ending.cause for r in result.rules if r not in result.held} | skipped
        result.note, result.skipped = recorder.remark, skipped
        result.untested_tools = tuple(recorder.untested_tools)
        if isinstance(ending, Inconclusive) and not isinstance(ending, NoSuchThing | OutOfReach):
            result.outcome, result.problem = "inconclusive", Problem(ending.cause, ending.next_step)
        if breaks:
            result.put_breaks(list(breaks.values()))
            if not breaks.keys().isdisjoint(self.case.rules):
                result.problem = None  # the break is why it went no further
        elif not (result.held or result.problem):
            result.outcome, result.reason = "not-applicable", next(iter(skipped.values()))
        if result.outcome in ("failed", "inconclusive"):
            result.said = _news_in(self._playthrough.said, self._log, result.problem)
        return result

    def _has_held(self, rule: str, findings: Findings) -> bool:
        held, ending = self._recorder.blocks_held[rule], self._ending
        if rule in self._recorder.cut_short:
            return False
        if rule in self._scenario.proves and ending is not None:
            return False
        if rule not in self._blocks or (rule in self._scenario.proves and not held):
            return rule in findings.proven
        return held >= (self._blocks[rule] if ending else 1)

    def _breaks(self, findings: Findings, model_format: str | None) -> dict[str, Break]:
        """One for each rule. What never happens is worse than what happens late."""
        recorder, breaks = self._recorder, {}
        own = [each for each in [*recorder.breaks, self._ending] if isinstance(each, RuleBroken)]
        own.sort(key=lambda each: -(each.failure.late_s or math.inf))
        seen, rules = (
            {each.rule: each.failure for each in findings.breaks},
            self._catalogue.requirements,
        )
        found = [
            Break(
                b.rule_id,
                told(b.failure, rules[b.rule_id], self.timeline, seen.get(b.rule_id), b.at_s),
            )
            for b in own
        ] + findings.breaks
        # What only a standing check sees, such as a bad request, causes what the journey then sees.
        for each in sorted(found, key=lambda each: each.rule in self._blocks):
            rule, failure = self._catalogue.requirements[each.rule], each.failure
            if rule.providers and failure.basis is None:
                failure = replace(failure, basis=rule.basis_for(recorder.speaks, model_format))
            if rule.id not in breaks:
                since = 1 if rule.id in self.case.rules else each.since
                breaks[rule.id] = Break(rule.id, failure, since=since)
        return breaks


def finished_with(
    plays: list[Play], note: str | None = None, *, must_recur: bool = False
) -> Finished:
    """The plays are the tries of one case. A break in any of them counts, unless it must recur."""
    failed = [each for each in plays if each.result.outcome == "failed"]
    shown, first = (failed or plays)[-1], plays[0]
    result = replace(shown.result, started_at=first.started_at)
    result.duration_s = round(sum(each.duration_s for each in plays), 4)
    result.note = " ".join(filter(None, [result.note, note])) or None
    if result.breaks and len(failed) > 1:
        found = {each.rule: each for play in failed for each in play.result.breaks}
        result.put_breaks(list(found.values()))
        result.held = tuple(rule for rule in result.held if rule not in found)
    if must_recur:
        _keep_what_recurred(result, plays)
    trace = shown.trace(in_full=result.outcome in ("failed", "inconclusive"))
    trace.other_tries = [
        replace(each.trace(in_full=False), outcome=in_a_few_words(each.result))
        for each in plays
        if each is not shown
    ]
    encoded = msgspec.Raw(msgspec.json.encode(without_secrets(trace)))
    return Finished(_without_secrets(result), encoded, timed_out=plays[-1].timed_out)


def _keep_what_recurred(result: Result, plays: list[Play]) -> None:
    """A break that showed only once proves nothing either way. Its try stays in the trace."""
    times = Counter(rule for each in plays for rule in each.result.broken_rules)
    tally = ", and ".join(f"{rule} in {n} of {len(plays)} tries" for rule, n in times.items())
    is_racy = set(times.values()) != {len(plays)}
    result.note = f"{result.note or ''} It {'is racy: it ' * is_racy}broke {tally}.".strip()
    if recurring := [each for each in result.breaks if times[each.rule] > 1]:
        result.put_breaks(recurring)
    elif result.breaks:
        once = result.breaks[0]
        result.outcome, result.violated, result.failure, result.also = (
            "inconclusive",
            None,
            None,
            [],
        )
        result.problem = Problem(
            f"Only one try of {len(plays)} broke {once.rule}: {once.failure.sentence}",
            "It is a race, or the screen was misread. The report has that try.",
        )


def in_a_few_words(result: Result) -> str:
    why = ", ".join(result.broken_rules) or (result.problem and result.problem.cause)
    return f"{result.outcome}: {shorten(why, 300)}" if why else result.outcome


def _without_secrets(result: Result) -> Result:
    """Its names stay, since a secret may be an ordinary word."""
    texts = ("failure", "problem", "reason", "note", "also", "skipped", "said")
    return replace(result, **{name: without_secrets(getattr(result, name)) for name in texts})


def _news_in(said: str | None, log: str, problem: Problem | None) -> str | None:
    """Unless the cause has it. A log is only a last resort, since it may be about anything."""
    lines = [line.strip() for line in log.splitlines() if any(map(str.isalpha, line))]
    if not (words := said or (lines[-1] if lines and problem else None)):
        return None
    if problem and words[:100] in problem.cause:
        return None
    return shorten(said or f"Its log ends: {words}", _MOST_SAID)
