"""The views of `mutants.json`."""

from collections import Counter

from turnproof_reports import prose
from turnproof_reports.mutants import MutantResult, MutationReport, by_profile
from turnproof_reports.publish import pretty_json
from turnproof_reports.templating import render
from turnproof_reports.text import count

NAMES = ("index.html", "mutants.json")


def report_files(report: MutationReport) -> dict[str, bytes]:
    mutants = sorted(report.mutants, key=lambda mutant: (mutant.problem is None, mutant.expected))
    rules = report.catalogue.rules if report.catalogue else {}
    profiles = {name: rule.profile for name, rule in rules.items()}
    page = render(
        "mutants.html",
        report=report,
        prose=prose,
        headline=headline(report),
        tally=tally(report),
        groups=by_profile(mutants, report.rule_texts, profiles),
    )
    return {"index.html": page.encode(), "mutants.json": pretty_json(report)}


def headline(report: MutationReport) -> str:
    if report.verdict == "inconclusive":
        return "Not every mutant was tried."
    if report.verdict == "failed":
        return f"Not killed as declared: {', '.join(m.name for m in report.mutants if m.problem)}."
    return "Every mutant was killed" + (", under exactly its rules." if report.matrix else ".")


def tally(report: MutationReport) -> str:
    counts = Counter[str](mutant.outcome for mutant in report.mutants)
    counts["not tried"] = len(report.planned) - len(report.mutants)
    found = ", ".join(f"{number} {outcome}" for outcome, number in counts.most_common() if number)
    return f"{count(len(report.planned), 'mutant')}: {found}"


def findings(report: MutationReport) -> list[list[str]]:
    blocks = [prose.problem_lines(_title(m), m.problem) for m in report.mutants if m.problem]
    return blocks + [prose.problem_lines("INCONCLUSIVE run", found) for found in report.problems]


def _title(mutant: MutantResult) -> str:
    return f"{'FAILED' if mutant.outcome == 'killed' else mutant.outcome.upper()} {mutant.name}"
