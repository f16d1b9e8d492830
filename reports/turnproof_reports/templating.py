"""Renders a template into one page that loads nothing else."""

import base64
import gzip
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup

from turnproof_reports.text import count, printable_lines


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("turnproof_reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    made.filters |= {"counted": count, "packed": _packed}
    return made


def render(template: str, **values: object) -> str:
    style, script = _asset("page.css"), _asset("page.js")
    policy = f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    page = environment().get_template(template)
    return page.render(style=style, script=script, policy=f"{policy}; img-src data:", **values)


def _as_text(value: object) -> object:
    return printable_lines(value) if type(value) is str else value


def _packed(html: str) -> str:
    return base64.b64encode(gzip.compress(html.encode(), compresslevel=6, mtime=0)).decode()


def _asset(name: str) -> Markup:
    return Markup((files("turnproof_reports") / "templates" / name).read_text(encoding="utf-8"))


def _digest(asset: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(asset.encode()).digest()).decode()
