"""Evidence that can be published: without the steps of a fault that is for its makers first."""

from collections import ChainMap
from collections.abc import Mapping

from msgspec.structs import replace

from turnproof_reports.evidence import Check, Evidence, Failure, Plan, Result, Trace

WITHHELD = "The details are withheld until the makers know of it."
_SCENARIO = "withheld"


def withheld(
    evidence: Evidence, traces: Mapping[str, Trace]
) -> tuple[Evidence, Mapping[str, Trace]]:
    """Such a case keeps its outcome, its rules and their severity, and loses all else."""
    target, results = evidence.target, list(evidence.results)
    stubs: dict[str, Trace] = {}
    for place, case in enumerate(results):
        if any(map(target.is_private, case.breaks)):
            results[place] = stub = _stub_of(case, len(stubs) + 1)
            checks = [
                Check(rule, WITHHELD, rule in case.held)
                for rule in (*case.held, *case.broken_rules)
            ]
            stubs[stub.id] = Trace(id=stub.id, checks=checks)
    if not stubs:
        return evidence, traces
    rules = {b.rule for case in evidence.results for b in case.breaks if target.is_private(b)}
    texts = {r.scenario: evidence.scenario_texts.get(r.scenario, WITHHELD) for r in results}
    public = replace(
        evidence,
        target=replace(target, notes=target.notes | dict.fromkeys(rules, WITHHELD)),
        results=results if evidence.shard else sorted(results, key=lambda it: it.id in stubs),
        scenario_texts=texts,
    )
    public.plan = evidence.plan if evidence.shard else Plan.of([r.id for r in public.results])
    return public, ChainMap(stubs, traces)  # type: ignore[arg-type]


def _stub_of(case: Result, number: int) -> Result:
    def hidden(failure: Failure) -> Failure:
        bare = Failure(step=0, call="", expected="", got="", cause=_SCENARIO, sentence=WITHHELD)
        return replace(bare, severity=failure.severity, title=failure.title)

    stub = replace(case, id=f"{_SCENARIO}[{number}]", scenario=_SCENARIO, after=(), again="")
    stub.note = stub.said = None
    stub.trace = case.trace and f"cases/{_SCENARIO}-{number}.json"
    stub.failure = case.failure and hidden(case.failure)
    stub.also = [replace(each, failure=hidden(each.failure)) for each in case.also]
    return stub
