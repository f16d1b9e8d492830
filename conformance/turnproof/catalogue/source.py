"""Reads a journey's source for the rules that it names and the text of its checks."""

import ast
import linecache
import math
from collections import defaultdict
from functools import cache, lru_cache
from types import CodeType


@lru_cache(maxsize=4)  # a tree is large, and what is read from it is cached
def _module(filename: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(filename)))


@cache
def rule_blocks(code: CodeType) -> dict[str, float]:
    """How many `rule("ID")` blocks the function has for each rule. One in a loop is endless."""
    counts: dict[str, float] = defaultdict(float)
    lines = linecache.getlines(code.co_filename)

    def visit(node: ast.AST, weight: float) -> None:
        # Every start reads every journey, and most statements need no closer look.
        if isinstance(node, ast.stmt) and "rule" not in "".join(
            lines[node.lineno - 1 : node.end_lineno]
        ):
            return
        match node:
            case ast.Call(
                func=ast.Name("rule") | ast.Attribute(attr="rule"),
                args=[ast.Constant(str(rule_id))],
            ):
                counts[rule_id] += weight
            case ast.For() | ast.While():
                weight = math.inf
            case ast.Name() | ast.Constant():
                return
        for child in ast.iter_child_nodes(node):
            visit(child, weight)

    if function := definition_of(code):
        visit(function, 1)
    return dict(counts)


def definition_of(code: CodeType) -> ast.FunctionDef | None:
    """Finds the definition of a function that is at the top level of its module."""
    functions = (n for n in _module(code.co_filename).body if isinstance(n, ast.FunctionDef))
    return next((function for function in functions if function.name == code.co_name), None)


@cache
def assert_at(filename: str, line: int) -> ast.Assert | None:
    for node in ast.walk(_module(filename)):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            return node
    return None


def check_in(statement: ast.Assert) -> str:
    """Returns an assert's message, which says what must hold, or else its condition."""
    match statement.msg:
        case ast.Constant(str(sentence)):
            return sentence
    return ast.unparse(statement.test)
