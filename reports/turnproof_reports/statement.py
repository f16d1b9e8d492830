"""`statement.json`: the run as an in-toto Statement with a test-result predicate."""

from typing import Any

from turnproof_reports.evidence import Evidence
from turnproof_reports.folder import digest_of


def statement(evidence: Evidence, evidence_file: bytes) -> dict[str, Any]:
    """in-toto has no word for inconclusive, and that is never a pass, so it is FAILED."""
    truth = _resource("evidence.json", digest_of(evidence_file))
    tests: dict[str, list[str]] = {"passedTests": [], "warnedTests": [], "failedTests": []}
    for result in evidence.results:
        fails = result.outcome in ("failed", "inconclusive") and not result.advisory
        kind = "passed" if result.outcome == "passed" else "failed" if fails else "warned"
        tests[f"{kind}Tests"].append(result.id)
    chosen = evidence.selection
    is_limited = chosen.scenarios or chosen.quick or evidence.shard
    is_partial = is_limited or evidence.rules_that_are("unproven")
    passed = "WARNED" if tests["warnedTests"] or is_partial else "PASSED"
    configuration = [truth]
    if evidence.catalogue:
        configuration.append(_resource("catalogue", evidence.catalogue.sha256))
    if evidence.baseline:
        configuration.append(_resource(evidence.baseline.name, evidence.baseline.sha256))
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [_subject(evidence) or truth],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": passed if evidence.verdict == "passed" else "FAILED",
            "configuration": configuration,
            **tests,
        },
    }


def _subject(evidence: Evidence) -> dict[str, Any] | None:
    if (artifact := evidence.artifact) is None:
        return None
    return _resource(artifact.name, artifact.sha256) | {
        "annotations": {"binding": artifact.binding}
    }


def _resource(name: str, sha256: str) -> dict[str, Any]:
    return {"name": name, "digest": {"sha256": sha256}}
