"""The standing of each requirement on each store."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from turnproof_reports.evidence import Evidence, Result, Standing
from turnproof_reports.verdict import cases_of, standing


@dataclass(frozen=True)
class Cell:
    store: str
    standing: Standing | Literal["not-applicable", "no case"]
    held: int
    cases: int


@dataclass(frozen=True)
class Row:
    rule: str
    text: str
    standing: Standing
    cells: list[Cell]


def stores_of(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(result.store for result in evidence.results))


def matrix(evidence: Evidence) -> list[Row]:
    cases: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in evidence.results:
        for rule in dict.fromkeys([*result.rules, *result.broken_rules]):
            cases[rule, result.store].append(result)
    stores = stores_of(evidence)
    return [
        Row(
            rule, evidence.rule_texts[rule], found, [_cell(rule, s, cases[rule, s]) for s in stores]
        )
        for rule, found in evidence.requirements.items()
    ]


def _cell(rule: str, store: str, results: list[Result]) -> Cell:
    applicable = cases_of(rule, results)
    if not applicable:
        return Cell(store, "not-applicable" if results else "no case", 0, 0)
    held = sum(standing(rule, [result]) == "enforced" for result in applicable)
    return Cell(store, standing(rule, applicable), held, len(applicable))
