"""A stable sample of the mutants that mutmut makes of the reference's `kernel/` and `app/`."""

import difflib
import hashlib
import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from libcst import FunctionDef
from mutmut.mutation.file_mutation import create_mutations

from turnproof.runner.mutants.patch import Patch


class MachineMutant(NamedTuple):
    name: str
    """It stays the same while its line does."""
    line: int
    patch: Patch


def sample(source, one_in, remainder):
    """The mutants, and how many there are in all. One stays chosen while its function stays."""
    chosen, total = [], 0
    for path in sorted([*source.glob("kernel/**/*.py"), *source.glob("app/**/*.py")]):
        if path.name == "windows.py":  # it never runs here
            continue
        before, file, numbers = path.read_text("utf-8"), path.relative_to(source), Counter()
        module, mutations, *_ = create_mutations(path.name, before)
        for mutation in mutations:
            if not isinstance(function := mutation.contained_by_top_level_function, FunctionDef):
                continue
            place = f"{'.'.join(file.with_suffix('').parts)}.{function.name.value}"
            numbers[place] += 1
            total += 1
            digest = hashlib.sha256(f"{place} {numbers[place]}".encode()).hexdigest()
            if int(digest, 16) % one_in == remainder:
                after = module.deep_replace(mutation.original_node, mutation.mutated_node).code
                line = alike(before.splitlines(), after.splitlines()) + 1
                name = f"{place}: {change_between(before, after)}"
                chosen.append(MachineMutant(name, line, Patch(file, before, after)))
    return chosen, total


def change_between(before, after):
    """The changed lines as one, with the change as {old -> new}."""
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    sides = (" ".join(line[1:].strip() for line in lines if line[0] == sign) for sign in "-+")
    old, new = (re.findall(r"\w+|.", side) for side in sides)
    start = alike(old, new)
    end = alike(old[start:][::-1], new[start:][::-1])
    gone, come = ("".join(side[start : len(side) - end]).strip() for side in (old, new))
    return f"{''.join(old[:start])}{{{gone} -> {come}}}{''.join(old[len(old) - end :])}"


def alike(one, other):
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
