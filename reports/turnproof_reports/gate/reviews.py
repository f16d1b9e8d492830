"""Which human checks are answered for this build."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from turnproof_reports.gate.inputs import Inputs
from turnproof_reports.gate.planner import Planner
from turnproof_reports.gate.policy import Policy, ReviewCheck, platform_name
from turnproof_reports.gate.records import Record, Review, watched_digest
from turnproof_reports.gate.steps import Obstacle

_TASK = "have a reviewer try the build and answer the checks"
_SIGNATURES = {
    "missing": ("review-unsigned", "is unsigned"),
    "altered": ("review-altered", "does not match its signature"),
    "unknown-key": ("review-unknown-key", "is signed by a key that the policy does not allow"),
}


class Answer(Struct):
    check: str
    platform: str | None
    outcome: Literal["passed", "failed", "missing"]
    record: Record | None = None
    carried_forward: bool = False

    @property
    def title(self) -> str:
        return self.check + (f" on {platform_name(self.platform)}" if self.platform else "")


def answers(policy: Policy, inputs: Inputs) -> list[Answer]:
    targets = policy.target_tables()
    platforms = [name for target in targets for name in target.platforms or policy.platforms]
    return [
        _answer(check, platform, inputs)
        for check in policy.check_tables()
        for platform in (
            dict.fromkeys(platforms or policy.platforms) if check.each_platform else [None]
        )
    ]


def watched_now(check: ReviewCheck, inputs: Inputs) -> list[str]:
    """Empty unless it can be told for every artifact."""
    digests = [watched_digest(a.contents, check.watches or ()) for a in inputs.artifacts.values()]
    return sorted({digest for digest in digests if digest}) if all(digests) else []


def review_obstacles(
    policy: Policy, inputs: Inputs, found: Sequence[Answer], plan: Planner
) -> Iterator[Obstacle]:
    checks, missing = {check.name: check for check in policy.check_tables()}, list[Answer]()
    for review in inputs.reviews:
        check = checks.get(review.record.check)
        if check and review.signature != "valid" and _applies(review.record, check, inputs):
            kind, words = _SIGNATURES[review.signature]
            yield Obstacle(
                kind, f"The review {review.path} {words}.", [plan.set_aside(review.path)]
            )
    for answer in found:
        earlier = _signed(checks[answer.check], answer.platform, inputs)
        if answer.outcome == "failed" and (record := answer.record):
            cause = f"{record.reviewer} failed the check {answer.title}: {record.notes}"
            task = f"mend what {record.reviewer} found, and have them answer {answer.check} anew"
            steps = plan.review(answer.platform, task, "--check", answer.check)
            yield Obstacle("review-failed", cause, steps)
        elif answer.outcome == "missing" and earlier:
            why = "its watched paths differ"
            if not watched_now(checks[answer.check], inputs):
                why = "it watches no path of this one"
            elif earlier[-1].record.ask != checks[answer.check].ask:
                why = "its question has changed"
            cause = f"The review of {answer.title} is for another build, and {why}."
            yield Obstacle("review-other-build", cause, plan.review(answer.platform, _TASK))
        elif answer.outcome == "missing":
            missing.append(answer)
    if missing:
        signers = "" if policy.signers else " The policy names no signers yet."
        cause = f"The review is missing: {'; '.join(each.title for each in missing)}.{signers}"
        steps = [step for each in missing for step in plan.review(each.platform, _TASK)]
        yield Obstacle("review-missing", cause, steps)


def _answer(check: ReviewCheck, platform: str | None, inputs: Inputs) -> Answer:
    """Each reviewer's latest word counts, and one who fails it outweighs the others."""
    records = [review.record for review in _signed(check, platform, inputs)]
    latest = {record.reviewer: record for record in records if _applies(record, check, inputs)}
    if not latest:
        return Answer(check.name, platform, "missing")
    record = max(
        latest.values(), key=lambda r: (r.outcome == "failed", _is_ours(r, inputs), r.time)
    )
    return Answer(check.name, platform, record.outcome, record, not _is_ours(record, inputs))


def _signed(check: ReviewCheck, platform: str | None, inputs: Inputs) -> list[Review]:
    reviews = [
        review
        for review in inputs.reviews
        if (review.signature, review.record.check) == ("valid", check.name)
        and platform in (None, review.record.platform.key)
    ]
    return sorted(reviews, key=lambda review: review.record.time)


def _is_ours(record: Record, inputs: Inputs) -> bool:
    """A build may have an artifact for each platform. The reviewer's own is the one that counts."""
    local = {
        run.report.artifact.sha256
        for run in inputs.runs
        if run.report.artifact and run.report.platform.key == record.platform.key
    }
    return not (local or inputs.artifacts.keys()).isdisjoint(record.artifacts)


def _applies(record: Record, check: ReviewCheck, inputs: Inputs) -> bool:
    watched = watched_now(check, inputs)
    is_unchanged = bool(watched) and watched == record.watched and record.ask == check.ask
    return _is_ours(record, inputs) or is_unchanged
