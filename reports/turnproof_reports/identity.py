"""Whether two runs are about one target.

A wrong answer does harm either way. Two versions that are taken for two targets hide a
regression, and two targets that are taken for one invent a regression. So there is a third
answer, for when the evidence does not show it.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from turnproof_reports.evidence import Evidence, Identity, Target
from turnproof_reports.saved import Saved

Relation = Literal["same", "different", "unsure"]

_SCRIPT = re.compile(r".+\.(pyz?|[cm]?[jt]s|rb|sh|jar)", re.IGNORECASE)
_VERSION = re.compile(r"[-_@=]*(\bv|(?<=_)v|(?<=[@=]))\d+(\.\d+)*|[-_]?\d+(\.\d+)+", re.IGNORECASE)


def identity_of(
    package: str | None, name: str | None, file: str | None, command: Iterable[str]
) -> Identity:
    words = [_VERSION.sub("", _last_part(word)) for word in command]
    return Identity(
        package=package,
        name=name,
        file=file,
        scripts=tuple(filter(_SCRIPT.fullmatch, words)),
        command=hashlib.sha256("\0".join(words).encode()).hexdigest()[:16],
    )


def relation(one: Target, other: Target) -> Relation:
    if (first := one.identity) is None or (second := other.identity) is None:
        return _by_name_alone(one, other)
    by_name = _by_words(first.name, second.name)
    if by_package := _by_words(first.package, second.package):
        is_contradicted = by_name not in (None, by_package) and first.file != second.file
        return "unsure" if is_contradicted else by_package
    if by_name == "different" and (first.file, first.command) == (second.file, second.command):
        return "unsure"  # it may have renamed itself
    if by_name:
        return by_name
    # One of them has no name, so what is left is how each was started.
    files = [_last_part(each.file or "") for each in (first, second)]
    same_script = first.scripts and first.scripts == second.scripts
    if files[0] == files[1]:
        return "same" if first.command == second.command or same_script else "unsure"
    other_file = _VERSION.sub("", files[0]) != _VERSION.sub("", files[1])
    both_started = one.version and other.version
    is_apart = other_file and first.command != second.command and both_started
    return "different" if is_apart else "unsure"


def _by_words(one: str | None, other: str | None) -> Relation | None:
    if not one or not other:
        return None
    if one.casefold() == other.casefold():
        return "same"
    return "unsure" if _VERSION.sub("", one) == _VERSION.sub("", other) else "different"


def _by_name_alone(one: Target, other: Target) -> Relation:
    """Evidence of version 0.1 does not say if a name is the target's own or one that we made up."""
    flags = [re.findall(r"--target (\S+)", each.again) for each in (one, other)]
    versions = {one.version, other.version}
    if one.name == other.name:
        is_doubtful = "unknown" in versions and all(flags) and flags[0] != flags[1]
        return "unsure" if is_doubtful else "same"
    # An AG-UI server with no name went by that of its folder.
    may_be_folders = "thread" in one.stores and "thread" in other.stores and flags[0] == flags[1]
    return "unsure" if may_be_folders or versions & {"", "unknown"} else "different"


def shown_name(target: Target) -> str:
    """Its own name, or else what the user knows it by."""
    if (identity := target.identity) is None:
        return target.name
    return identity.name or identity.package or identity.file or target.name


def naming(target: Target, command: str) -> str:
    """Version 0.1 saved commands that left the target to whichever config was nearest."""
    if target.identity or " --target " in command or " -- " in command:
        return command
    flag = "--target reference" if target.name == "reference" else "--config turnproof.toml"
    return re.sub(r"^turnproof \w+", rf"\g<0> {flag}", command)


class Targets(NamedTuple):
    groups: list[list[Saved[Evidence]]]
    """The runs of each target, in the order in which they were given."""
    doubt: tuple[Saved[Evidence], Saved[Evidence]] | None = None
    """Two runs that may or may not be of one target."""


def targets_of(runs: Sequence[Saved[Evidence]]) -> Targets:
    found = {
        (one, other): relation(runs[one].report.target, runs[other].report.target)
        for one, other in combinations(range(len(runs)), 2)
    }
    group_of = list(range(len(runs)))
    for (one, other), related in found.items():
        if related == "same":
            joining, joined = group_of[other], group_of[one]
            group_of = [joined if group == joining else group for group in group_of]
    doubts = (
        (runs[one], runs[other])
        for (one, other), related in found.items()
        if related == ("different" if group_of[one] == group_of[other] else "unsure")
    )
    groups: dict[int, list[Saved[Evidence]]] = {}
    for group, run in zip(group_of, runs, strict=True):
        groups.setdefault(group, []).append(run)
    return Targets(list(groups.values()), next(doubts, None))


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]
