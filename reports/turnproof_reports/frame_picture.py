"""A terminal frame as SVG. Only attributes carry its style, so a page's policy can stay strict."""

import re
from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from markupsafe import Markup

from turnproof_reports.evidence import Frame, Span
from turnproof_reports.text import UNPRINTABLE

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 8, 17, 6
_INK, _PAPER = "#e4e4e4", "#16181d"
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")


def frame_svg(frame: Frame) -> Markup:
    width = frame.columns * _CELL_WIDTH + 2 * _MARGIN
    height = frame.rows * _CELL_HEIGHT + 2 * _MARGIN
    parts = [Markup('<rect width="100%" height="100%" rx="4" fill="{}"/>').format(_PAPER)]
    for row, line in enumerate(frame.lines[: frame.rows]):
        column = 0
        for span in line:
            text = _shown(span.text[: frame.columns])
            parts += _drawn(span, text, row, column)
            column += _cells(text)
    if frame.cursor is not None:
        parts.append(_box(*frame.cursor, 1, _INK, opacity=0.6))
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" class="frame" role="img" width="{0}" '
        'viewBox="0 0 {0} {1}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" '
        'font-size="13.3"><title>A screen of {2} by {3}</title>{4}</svg>'
    ).format(width, height, frame.columns, frame.rows, Markup().join(parts))


def _drawn(span: Span, text: str, row: int, column: int) -> Iterator[Markup]:
    ink, paper = _colour(span.colour, _INK), _colour(span.background, _PAPER)
    if span.reverse:
        ink, paper = paper, ink
    if paper != _PAPER:
        yield _box(row, column, _cells(text), paper)
    if words := text.strip(" "):
        column += len(text) - len(text.lstrip(" "))
        looks = [
            ' font-weight="bold"' if span.bold else "",
            ' opacity="0.65"' if span.dim else "",
            ' text-decoration="underline"' if span.underline else "",
        ]
        yield Markup('<text x="{}" y="{}" textLength="{}" fill="{}"{}>{}</text>').format(
            _MARGIN + column * _CELL_WIDTH,
            _MARGIN + row * _CELL_HEIGHT + 13,
            _cells(words) * _CELL_WIDTH,
            ink,
            Markup("".join(looks)),
            words.replace(" ", "\u00a0"),
        )


def _box(row: int, column: int, cells: int, fill: str, opacity: float = 1) -> Markup:
    return Markup('<rect x="{}" y="{}" width="{}" height="{}" fill="{}" opacity="{}"/>').format(
        _MARGIN + column * _CELL_WIDTH,
        _MARGIN + row * _CELL_HEIGHT,
        cells * _CELL_WIDTH,
        _CELL_HEIGHT,
        fill,
        opacity,
    )


def _shown(text: str) -> str:
    """A control character that reached the terminal must stand out, and not look well handled."""
    return UNPRINTABLE.sub("\u26a0", text)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def _colour(given: str | None, default: str) -> str:
    return given if given and _COLOUR.fullmatch(given) else default
