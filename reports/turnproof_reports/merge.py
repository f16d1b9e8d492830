"""The shards of one run as one evidence."""

import re
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from turnproof_reports.evidence import Evidence, Plan, Report, Shard, Trace
from turnproof_reports.identity import naming, shown_name
from turnproof_reports.saved import Saved, Unusable
from turnproof_reports.text import shell_command
from turnproof_reports.verdict import standings, verdict

_MUST_AGREE: dict[str, Callable[[Evidence], object]] = {
    "target": lambda evidence: replace(evidence.target, again="", name=shown_name(evidence.target)),
    "platform": lambda evidence: evidence.platform.key,
    "artifact": lambda evidence: evidence.artifact,
    "commit": lambda evidence: evidence.commit and evidence.commit.id,
    "catalogue": lambda evidence: (evidence.harness, evidence.catalogue),
    "baseline": lambda evidence: evidence.baseline and evidence.baseline.sha256,
    "selection": lambda evidence: (evidence.selection, evidence.plan, evidence.patience_s),
    "floor of severity": lambda evidence: evidence.fail_on,
    "number of shards": lambda evidence: evidence.shard and evidence.shard.of,
}


def merged(parts: Sequence[Saved[Evidence]], command: str) -> tuple[Evidence, Mapping[str, Trace]]:
    shards = [_shard_of(part) for part in parts]
    first, reports = parts[0], [part.report for part in parts]
    for subject, value_of in _MUST_AGREE.items():
        if other := next((p for p in parts if value_of(p.report) != value_of(first.report)), None):
            raise Unusable(
                f"{first.path} and {other.path} differ in their {subject}.",
                "Merge the shards of one run. Give other runs to `gate` or `compare` as they are.",
            )
    given, total = Counter(shard.number for shard in shards), shards[0].of
    if doubled := [number for number, times in given.items() if times > 1]:
        raise Unusable(f"Shard {doubled[0]}/{total} is given twice.", "Give each shard once.")
    if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in given]:
        again = shard_command(first, missing[0])
        raise Unusable(f"Missing shards: {', '.join(missing)}.", again)
    placed = {
        place: result
        for shard, report in zip(shards, reports, strict=True)
        for place, result in zip(shard.places, report.results, strict=True)
    }
    results = [placed[place] for place in sorted(placed)]
    if Plan.of([result.id for result in results]) != first.report.plan:
        raise Unusable("The shards' cases are not the planned ones.", "Run every shard again.")
    problems = list(dict.fromkeys(found for report in reports for found in report.problems))
    stale = list(dict.fromkeys(found for report in reports for found in report.baseline_problems))
    # A shard in which no case called the model has no link to its provider.
    bases = [pair for report in reports for pair in report.rule_bases.items()]
    interrupted = any(report.interrupted for report in reports)
    evidence = replace(
        first.report,
        verdict=verdict(results, problems, stale, interrupted=interrupted),
        command=command,
        merged_from=[report.command for report in reports],
        started_at=min(report.started_at for report in reports),
        duration_s=max(report.duration_s for report in reports),
        shard=None,
        interrupted=interrupted,
        problems=problems,
        baseline_problems=stale,
        requirements=standings(first.report.requirements, results),
        rule_bases=dict(sorted(bases, key=lambda pair: pair[1].link is not None)),
        scenario_texts={k: text for report in reports for k, text in report.scenario_texts.items()},
        results=results,
    )
    return evidence, ChainMap(*(part.traces for part in parts))  # type: ignore[arg-type]


def shard_command(other: Saved[Evidence], shard: str, *more: str) -> str:
    """For another shard of the same run, beside that one."""
    chosen, catalogue = other.report.selection, other.report.catalogue
    given = [("profile", chosen.profiles), ("scenario", chosen.scenarios), ("store", chosen.stores)]
    flags = [f"--{flag}={name}" for flag, names in given for name in names]
    flags += ["--quick"] if chosen.quick else []
    flags += [f"--catalogue-version={catalogue.pinned}"] if catalogue and catalogue.pinned else []
    flags += [f"--fail-on={other.report.fail_on}"] if other.report.fail_on != "minor" else []
    flags += more or artifact_flags(other.report)
    out = other.path.parent / f"shard-{shard.partition('/')[0]}"
    words = shell_command([*flags, "--shard", shard, "--out", str(out), "--keep"])
    return naming(other.report.target, other.report.target.again).replace("{flags}", words)


def artifact_flags(report: Report) -> list[str]:
    """As its own command had them."""
    found = re.search(r"""--artifact[ =](?:'([^']*)'|"([^"]*)"|(\S+))""", report.command)
    return ["--artifact", "".join(filter(None, found.groups()))] if found else []


def _shard_of(part: Saved[Evidence]) -> Shard:
    if part.report.shard is None:
        why = f" It says: {part.report.problems[0].cause}" if part.report.problems else ""
        raise Unusable(f"{part.path} is no shard.{why}", "Make each with `run --shard K/N`.")
    return part.report.shard
