"""The release page, the support matrix and the badge."""

from collections.abc import Iterator
from dataclasses import dataclass

from turnproof_reports import prose
from turnproof_reports.gate.coverage import Claim, Coverage
from turnproof_reports.gate.decision import Release
from turnproof_reports.gate.policy import platform_name
from turnproof_reports.mutants import by_profile
from turnproof_reports.publish import pretty_json
from turnproof_reports.templating import render
from turnproof_reports.text import count, markdown

NAMES = ("index.html", "support.md", "badge.svg", "release.json")


@dataclass
class _CoverageTable:
    """One target on one set of stores, with a column for each platform."""

    title: str
    columns: list[Coverage]

    @property
    def claims(self) -> Iterator[tuple[Claim, ...]]:
        return zip(*(column.claims for column in self.columns), strict=True)


def release_files(release: Release) -> dict[str, bytes]:
    profiles = {claim.rule: claim.profile for each in release.coverage for claim in each.claims}
    mutants = sorted(release.mutants, key=lambda mutant: mutant.expected)
    page = render(
        "release.html",
        release=release,
        headline=headline(release),
        tables=_tables(release),
        groups=by_profile(mutants, release.rule_texts, profiles),
        platform_name=platform_name,
        prose=prose,
    )
    return {
        "index.html": page.encode(),
        "support.md": _support(release).encode(),
        "badge.svg": _badge(release).encode(),
        "release.json": pretty_json(release),
    }


def headline(release: Release) -> str:
    if release.reasons:
        return f"{count(len(release.reasons), 'reason')} to hold the release."
    platforms = ", ".join(dict.fromkeys(platform_name(c.platform) for c in release.coverage))
    let_off = {each.rule for each in release.let_off}
    left_out = [
        count(len(release.waivers), "waiver") if release.waivers else "",
        f"{count(len(let_off), 'broken rule')} let off as less than {release.fail_on}"
        if let_off
        else "",
        "no mutation results" if release.mutation_policy == "none" else "",
        "no human review" if not release.reviews else "",
    ]
    limits = ", ".join(filter(None, left_out))
    return f"The policy is met on {platforms}" + (f", with {limits}." if limits else ".")


def _tables(release: Release) -> list[_CoverageTable]:
    tables: dict[object, _CoverageTable] = {}
    for each in release.coverage:
        title = each.target + (f" with {', '.join(each.stores)}" if each.stores else "")
        tables.setdefault((title, *each.profiles), _CoverageTable(title, [])).columns.append(each)
    return list(tables.values())


def _support(release: Release) -> str:
    """A profile is called supported only where every one of its rules is enforced."""
    names = ", ".join(f"{markdown(a.name)} (`{a.sha256[:12]}`)" for a in release.artifacts)
    parts = ["# Support", f"{names or 'No artifact is named'}. The gate is {release.gate}."]
    for table in _tables(release):
        head = ["Profile", *(markdown(platform_name(each.platform)) for each in table.columns)]
        rows = [
            [markdown(profile), *(_supported(each, profile) for each in table.columns)]
            for profile in table.columns[0].profiles
        ]
        lines = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]]
        parts += [f"## {markdown(table.title)}", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def _supported(coverage: Coverage, profile: str) -> str:
    state, claims = coverage.profiles[profile], [c for c in coverage.claims if c.profile == profile]
    if state in ("enforced", "missing"):
        return "supported" if state == "enforced" else "no evidence"
    rules = {claim.rule for claim in claims}
    gaps = [
        f"{standing}: {prose.rule_ranges(found)}"
        for standing in ("violated", "unproven")
        if (found := [claim.rule for claim in claims if claim.standing == standing])
    ]
    gaps += [
        f"no {lack.capability} on {lack.store}"
        for lack in coverage.lacks
        if rules.intersection(lack.rules)
    ]
    return markdown(
        f"{'in part' if state in ('waived', 'let-off') else 'not supported'} ({'; '.join(gaps)})"
    )


def _badge(release: Release) -> str:
    word, colour = (
        ("gate open", "#1a7f37") if release.gate == "open" else ("gate closed", "#b3201c")
    )
    left, right = 68, 16 + 6 * len(word)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f'font-family="Verdana, DejaVu Sans, sans-serif" font-size="11" text-anchor="middle">'
        f"<title>turnproof: {word}</title>"
        f'<rect width="{left}" height="20" fill="#555"/>'
        f'<rect x="{left}" width="{right}" height="20" fill="{colour}"/>'
        f'<text x="{left / 2:g}" y="14" fill="#fff">turnproof</text>'
        f'<text x="{left + right / 2:g}" y="14" fill="#fff">{word}</text></svg>\n'
    )
