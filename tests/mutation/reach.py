"""Which cases run the statement that each mutant changes. No other case can tell it apart."""

import ast
import bisect
from collections import defaultdict
from functools import partial

from turnproof.base.scratch import scratch_folder
from turnproof.runner.isolated import run_isolated
from turnproof.runner.schedule import Schedule

PROBE = """
def reached(number, last={{}}):
    import time

    if time.time() - last.get(number, 0) > 0.002:
        last[number] = time.time()
        with open({log!r}, "a") as log:
            log.write(f"{{number}} {{time.time()}}\\n")
"""


def cases_that_reach(source, mutants, cases):
    """For each mutant, its cases with their results on the unchanged code."""
    with scratch_folder() as scratch:
        (log := scratch / "reached.txt").touch()
        with source.copy(partial(_add_probes, mutants, log)) as launch:
            results = [each.result for each in run_isolated(launch, Schedule(cases, 1))]
        hits = [line.split() for line in log.read_text().splitlines()]
    starts, by_id = [result.started_at for result in results], {case.id: case for case in cases}
    found = defaultdict(dict)
    for number, moment in hits:
        result = results[max(bisect.bisect(starts, float(moment)) - 1, 0)]
        found[int(number)][by_id[result.id]] = result
    return [found[number] for number in range(len(mutants))], results


def _add_probes(mutants, log, copy):
    with (copy / "__init__.py").open("a") as package:
        package.write(PROBE.format(log=str(log)))
    for file in {mutant.patch.file for mutant in mutants}:
        text = (copy / file).read_text("utf-8")
        lines, tree = text.splitlines(), ast.parse(text)
        ours = [(n, mutant) for n, mutant in enumerate(mutants) if mutant.patch.file == file]
        places = [(_statement_at(tree, mutant.line, lines), number) for number, mutant in ours]
        for statement, number in sorted(places, key=lambda place: -place[0].lineno):
            probe = f"__import__('turnproof_ref').reached({number})"
            lines.insert(statement.lineno - 1, " " * statement.col_offset + probe)
        (copy / file).write_text("\n".join(lines) + "\n", "utf-8")


def _statement_at(tree, line, lines):
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.lineno <= line <= node.end_lineno
        if not lines[node.lineno - 1].lstrip().startswith("elif ")
    ]
    innermost = around[-1]
    is_function = isinstance(innermost, ast.FunctionDef | ast.AsyncFunctionDef)
    return innermost.body[0] if is_function else innermost
