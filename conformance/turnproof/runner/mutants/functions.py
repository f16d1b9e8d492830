"""Finds a named function in source text: exactly in Python, and by its layout elsewhere."""

import ast
import re
from collections.abc import Iterator

_KEYWORD = r"(?:def|defp|fn|fun|func|function\*?|proc|sub)"
_NOT_A_TYPE = r"(?!(?:await|else|for|if|match|new|return|switch|throw|while|yield)\b)"
_CLOSER = re.compile(r"\s*(?:\}|end\b)")
_STILL_THE_HEADER = re.compile(r"\s*(?:[){]|where\b|#|rescue\b|ensure\b|\}.*\{\s*$)")


def function_lines(lines: list[str], name: str, suffix: str) -> Iterator[range]:
    """The lines of each function of that name. In Python it may be `Class.method`."""
    if suffix == ".py":
        try:
            yield from _in_python(ast.parse("".join(lines).removeprefix("\ufeff")), name, "")
        except (SyntaxError, ValueError):
            return
        return
    for number, line in enumerate(lines):
        if name in line and _defines(line, name):
            block = _block(lines, number)
            if re.search(rf"\{{|=>|\b{_KEYWORD}\b", "".join(lines[block.start : block.stop])):
                yield block


def _in_python(node: ast.AST, name: str, outer: str) -> Iterator[range]:
    for child in ast.iter_child_nodes(node):
        inner = outer
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inner = f"{outer}.{child.name}"
            if inner.endswith(f".{name}") and not isinstance(child, ast.ClassDef):
                yield range(child.lineno - 1, child.end_lineno or child.lineno)
        yield from _in_python(child, name, inner)


def _defines(line: str, name: str) -> bool:
    word = re.escape(name)
    by_keyword = rf"\b{_KEYWORD}\s+(?:\([^)]*\)\s*)?(?:\w+[.:])?{word}(?![\w$])"
    as_a_value = rf"(?<![\w$]){word}\s*[:=]\s*(?:async\s*)?(?:function\b|\(|\w+\s*=>)"
    as_in_c = rf"^\s*{_NOT_A_TYPE}(?:[\w<>\[\],*&:?]+\s+)*[*&]*(?:\w+::)*{word}\s*(?:<.*>)?\("
    if re.search(f"{by_keyword}|{as_a_value}", line[:1000]):
        return True
    return bool(re.search(as_in_c, line[:1000])) and not line.rstrip().endswith(";")


def _block(lines: list[str], start: int) -> range:
    """Down to the line that closes it, or to the next one that is indented no deeper."""
    depth = _indent(lines[start])
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if line.strip() and _indent(line) <= depth and not _STILL_THE_HEADER.match(line):
            return range(start, number + bool(_CLOSER.match(line) and _indent(line) == depth))
    return range(start, len(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
