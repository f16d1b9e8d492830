"""Writes the reference pages from the source. A test keeps them current."""

import json
from collections.abc import Iterator
from pathlib import Path

from turnproof import protocol
from turnproof.journey.catalogue import load_catalogue
from turnproof.protocol.core import Message
from turnproof.protocol.fields import fields_of
from turnproof.protocol.schema import json_schema
from turnproof.protocol.verbs import NOTIFICATIONS, PROFILE_VERBS, VERBS

_MADE = "`python docs/generate.py` makes this page from the source."


def pages() -> dict[str, str]:
    return {
        "requirements.md": "\n\n".join(_requirements()) + "\n",
        "protocol-reference.md": "\n\n".join(_protocol()) + "\n",
        "protocol.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


def _requirements() -> Iterator[str]:
    catalogue = load_catalogue()
    yield f"# Requirements\n\nVersion {catalogue.version} of the catalogue. {_MADE}"
    for profile in catalogue.profiles:
        rules = [rule for rule in catalogue.requirements.values() if rule.profile == profile]
        rows = [
            [
                rule.id,
                f"`[{rule.capability}]` " * bool(rule.capability) + rule.text,
                rule.refusal_words,
                ", ".join(
                    s.name.partition("/")[2]
                    for s in catalogue.scenarios.values()
                    if rule.id in s.rules
                ),
                str(rule.since),
            ]
            for rule in rules
        ]
        yield f"## {profile}"
        yield _table(["Id", "Rule", "May be refused with", "Scenarios", "Since"], rows)
    yield "## Capabilities"
    yield "A rule or a case that needs one applies only to the stores that declare it."
    yield _table(
        ["Name", "Declare it if"], [[f"`{n}`", t] for n, t in catalogue.capabilities.items()]
    )


def _protocol() -> Iterator[str]:
    yield f"# Protocol reference\n\n{_MADE} A field with ? may be left out."
    rows = [
        [
            f"`{verb.method}`",
            ", ".join(p for p, verbs in PROFILE_VERBS.items() if verb.method in verbs) or "all",
            _link(verb.params),
            _link(verb.result),
        ]
        for verb in VERBS
    ]
    yield _table(["Verb", "Profiles", "Params", "Result"], rows)
    yield _table(
        ["Notification", "Params"], [[f"`{m}`", _link(k)] for m, k in NOTIFICATIONS.items()]
    )
    for name in sorted(protocol.__all__):
        if isinstance(kind := getattr(protocol, name), type) and issubclass(kind, Message):
            yield f"## {name}"
            yield from filter(None, [" ".join((kind.__doc__ or "").split())])
            rows = [
                [f"`{f.name}`" + "?" * (not f.required), f"`{f.type}`", f.description]
                for f in fields_of(kind)
            ]
            yield from [_table(["Field", "Type", "Meaning"], rows)] if rows else []


def _link(kind: type) -> str:
    return f"[{kind.__name__}](#{kind.__name__.lower()})"


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_bytes(text.encode())
