"""Fills in the templates. Each verb's function and comment come from the protocol's own types."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain

import jinja2
from msgspec.structs import fields

import turnproof
from turnproof.catalogue.loading import Catalogue
from turnproof.cli.starter.project import server_command
from turnproof.runner.target import Starter
from turnproof.session.verb_group import verb_groups, verbs_of
from turnproof.wire.messages import VERBS, Message, Verb
from turnproof_reports.gate.policy import FILE_NAME

ADAPTERS = {"python": "adapter.py", "javascript": "adapter.mjs", "typescript": "adapter.mjs"}


def starter_files(catalogue: Catalogue, chosen: Sequence[str], language: str) -> dict[str, bytes]:
    wanted = {*chosen, *(n for g in verb_groups() for p in chosen for n in g.builds_on.get(p, ()))}
    profiles = [profile for profile in catalogue.profiles if profile in wanted]
    methods = ["open", "close", *(verb for profile in profiles for verb in verbs_of(profile))]
    stand_ins = [g.stand_in or {} for g in verb_groups() if wanted.intersection(g.verbs)]
    strangers = [group for group in verb_groups() if group.stand_in is None]
    others = filter(None, (group.other_stand_in for group in verb_groups()))
    other = next((it for it in others if wanted & set(it.is_for) and wanted <= set(it.has)), None)
    stand_ins = [{"hello": other.hello}] if other else stand_ins
    values = {
        "stand_in": ["-m", other.module] if other else ["-m", "turnproof_ref", "adapter"],
        "profiles": profiles,
        "language": language,
        "verbs": {method: _comment(VERBS[method]) for method in methods},
        "unwritten": [verb for group in strangers for verb in chain(*group.verbs.values())],
        "capabilities": [name for each in stand_ins for name in each.get("capabilities", ())],
        "hello": [name for each in stand_ins for name in each.get("hello", ())],
    }
    own = {ADAPTERS[language]: ADAPTERS[language]}
    return _filled(own, values | {"target": None}, catalogue)


def target_files(
    catalogue: Catalogue, kind: str, starter: Starter, chosen: Sequence[str], language: str
) -> dict[str, bytes]:
    """For a target that needs no adapter."""
    names = starter.files.get(language) or next(iter(starter.files.values()))
    values = {
        "target": f"{kind}:{names[0]}",
        "profiles": list(chosen or starter.profiles),
        "limited": bool(chosen),
        "language": language,
        "command": server_command(language),
    }
    own = {name: name.replace(".mjs", ".ts") for name in names}
    return _filled(own, values, catalogue, jinja2.PackageLoader(starter.package, "starter"))


def _filled(
    own: Mapping[str, str],
    values: Mapping[str, object],
    catalogue: Catalogue,
    *loaders: jinja2.BaseLoader,
) -> dict[str, bytes]:
    """Its `own` files, each with its template's name, and those that every starter has."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*loaders, jinja2.PackageLoader("turnproof.cli.starter")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(catalogue_version=catalogue.version, version=turnproof.__version__)
    usual = ["turnproof.toml", "test_turnproof.py", FILE_NAME, ".github/workflows/turnproof.yml"]
    return {
        path: templates.get_template(f"{name}.jinja").render(values).encode()
        for path, name in {**own, **{path: path.rpartition("/")[2] for path in usual}}.items()
    }


def _comment(verb: Verb) -> list[str]:
    def names(kind: type[Message]) -> str:
        own = sorted((f for f in fields(kind) if f.name != "native"), key=lambda f: not f.required)
        return ", ".join(f.name if f.required else f"{f.name}?" for f in own) or "nothing"

    lines = textwrap.wrap(" ".join((verb.params.__doc__ or "").split()), 92)
    for label, kind in [("Gets:    ", verb.params), ("Returns: ", verb.result)]:
        lines += textwrap.wrap(names(kind), 92, initial_indent=label, subsequent_indent=" " * 9)
    return lines
