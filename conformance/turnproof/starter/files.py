"""Fills in the templates. Each verb's function and comment come from the protocol's own types."""

import textwrap
from collections.abc import Sequence

import jinja2

import turnproof
from turnproof.journey.catalogue import Catalogue
from turnproof.protocol.fields import fields_of
from turnproof.protocol.verbs import BY_METHOD, PROFILE_VERBS, Verb
from turnproof_reports.gate.policy import FILE_NAME

ADAPTERS = {"python": "adapter.py", "javascript": "adapter.mjs"}
# What a profile builds on.
_NEEDS = {
    "workbench": ("interactive",),
    "durability": ("monitor",),
    "composition": ("monitor", "interactive", "intent"),
}


def starter_files(catalogue: Catalogue, chosen: Sequence[str], language: str) -> dict[str, bytes]:
    wanted = {*chosen, *(needed for profile in chosen for needed in _NEEDS.get(profile, ()))}
    profiles = [profile for profile in catalogue.profiles if profile in wanted]
    methods = ["open", "close", *(verb for p in profiles for verb in PROFILE_VERBS.get(p, ()))]
    values = {
        "profiles": profiles,
        "language": language,
        "verbs": {method: _comment(BY_METHOD[method]) for method in methods},
        "catalogue_version": catalogue.version,
        "version": turnproof.__version__,
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("turnproof.starter"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    paths = [ADAPTERS[language], "turnproof.toml", FILE_NAME, ".github/workflows/turnproof.yml"]
    return {
        path: templates.get_template(f"{path.rpartition('/')[2]}.jinja").render(values).encode()
        for path in paths
    }


def _comment(verb: Verb) -> list[str]:
    def names(kind: type) -> str:
        fields = [field for field in fields_of(kind) if field.name != "native"]
        return ", ".join(field.name + "?" * (not field.required) for field in fields) or "nothing"

    lines = textwrap.wrap(" ".join((verb.params.__doc__ or "").split()), 92)
    for label, kind in [("Gets:    ", verb.params), ("Returns: ", verb.result)]:
        lines += textwrap.wrap(names(kind), 92, initial_indent=label, subsequent_indent=" " * 9)
    return lines
