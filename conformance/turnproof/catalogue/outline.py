"""A journey's steps and the verbs that they need, read from its source with no target."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

from turnproof.catalogue.scenario import Journey
from turnproof.catalogue.source import check_in, definition_of
from turnproof.wire.messages import VERBS

Line = tuple[int, str]
"""How deep it is, and its text."""


def steps_of(journey: Journey) -> Iterator[Line]:
    """Lists each statement as it is written, with each rule's checks as their sentences."""
    function = definition_of(journey.__code__)
    return _lines(function.body if function else [], 0, journey.__globals__)


def _lines(body: Sequence[ast.stmt], depth: int, names: dict[str, Any]) -> Iterator[Line]:
    for statement in body:
        match statement:
            case ast.Assert():
                yield depth, f"check: {check_in(statement)}"
            case ast.With() | ast.If() | ast.For() | ast.While():
                yield depth, _heading(statement)
                yield from _lines(statement.body, depth + 1, names)
                if otherwise := getattr(statement, "orelse", None):
                    yield depth, "otherwise:"
                    yield from _lines(otherwise, depth + 1, names)
            case ast.Expr(ast.Call(ast.Name(name))) if helper := _checks_in(names.get(name)):
                yield from _lines(helper.body, depth, names[name].__globals__)
            case ast.Expr(ast.Constant()) | ast.FunctionDef():
                continue
            case _:
                yield depth, ast.unparse(statement)


def _heading(statement: ast.stmt) -> str:
    match statement:
        case ast.With([ast.withitem(ast.Call(ast.Name("rule"), [ast.Constant(str(rule))])), *more]):
            return "".join([f"under {rule}", *(f", {ast.unparse(item)}" for item in more), ":"])
    return ast.unparse(statement).partition("\n")[0]


def _checks_in(helper: object) -> ast.FunctionDef | None:
    """A helper whose name begins with `check` is shown as its checks."""
    is_one = isinstance(helper, FunctionType) and helper.__name__.lstrip("_").startswith("check")
    return definition_of(helper.__code__) if isinstance(helper, FunctionType) and is_one else None


def verbs_in(journey: Journey, drivers: Sequence[type]) -> list[str]:
    """Finds the verbs that a journey may send, through its helpers and the drivers' methods."""
    methods = {params.__name__: method for method, params, _ in VERBS.values()}
    names: set[str] = set()
    waiting, known = [journey], {journey}
    while waiting:
        function = waiting.pop()
        names |= (used := set(_names_in(function.__code__)))
        found = [function.__globals__.get(name) for name in used]
        found += [getattr(driver, name, None) for driver in drivers for name in used]
        for each in map(inspect.unwrap, filter(inspect.isfunction, found)):
            if each not in known:
                known.add(each)
                waiting.append(each)
    return [method for name, method in methods.items() if name in names]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
