"""Writes the reference pages from the source. A test keeps them current."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec import inspect as shapes

from turnproof import journey, parts, protocol, timeline
from turnproof.catalogue.loading import GLOSSARY, load_catalogue
from turnproof.session.verb_group import verb_groups
from turnproof.wire.messages import NOTIFICATIONS, VERBS, Message
from turnproof.wire.schema import json_schema
from turnproof.witness.driver import WitnessDriver

_MADE = "`python docs/generate.py` makes this page from the source."
_RULE_COLUMNS = [
    "Id",
    "Usual severity",
    "Rule",
    "Usually kept by",
    "Basis",
    "May be refused with",
    "Scenarios",
    "Since",
]
_WITH_A_CONDITION = {
    "switch": "history, under `conversations`",
    "leave": "stop, with `can_leave`",
    "lose_link": "consent and history, with `can_lose_link`",
    "set_mode": "consent, under `modes`",
}


def pages() -> dict[str, str]:
    return {
        "requirements.md": "\n\n".join(_requirements()) + "\n",
        "protocol-reference.md": "\n\n".join(_protocol()) + "\n",
        "journey-reference.md": "\n\n".join(_journeys()) + "\n",
        "protocol.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


def _requirements() -> Iterator[str]:
    catalogue = load_catalogue()
    yield (
        f"# Rules and glossary\n\nThese are the rules in version {catalogue.version} of the "
        "catalogue, by profile. A name in brackets is a [capability](#capabilities) that the rule "
        f"needs, and the [glossary](#glossary) explains the terms. {_MADE}"
    )
    for profile in catalogue.profiles:
        rules = [rule for rule in catalogue.requirements.values() if rule.profile == profile]
        rows = [
            [
                f"{rule.id} {rule.title}",
                rule.severity,
                f"`[{rule.capability}]` {rule.text}" if rule.capability else rule.text,
                rule.kept or "",
                "; ".join(
                    [
                        *(f"[protocol]({link}) for {name}" for name, link in rule.protocols),
                        *(
                            [f"[provider]({link}) for {name}" for name, link in rule.providers]
                            or [f"[provider]({rule.provider})" if rule.provider else "turnproof"]
                        ),
                    ]
                ),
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
        yield _table(_RULE_COLUMNS, rows)
    yield "## Capabilities"
    yield "A rule or a case that needs one applies only to the stores that declare it."
    yield _table(
        ["Name", "Declare it if"], [[f"`{n}`", t] for n, t in catalogue.capabilities.items()]
    )
    yield re.sub("^#", "##", GLOSSARY.read_text("utf-8"), flags=re.MULTILINE).strip()


def _protocol() -> Iterator[str]:
    yield (
        "# Protocol reference\n\nThis page lists every message that [an adapter](adapter.md) "
        f"receives or sends. A field that is marked with ? may be left out. {_MADE}"
    )
    profiles = {p: verbs for group in verb_groups() for p, verbs in group.verbs.items()}
    order = ["hello", "open", "close", *(verb for verbs in profiles.values() for verb in verbs)]
    order += _WITH_A_CONDITION
    rows = [
        [
            f"`{verb.method}`",
            ", ".join(p for p, verbs in profiles.items() if verb.method in verbs)
            or _WITH_A_CONDITION.get(verb.method, "all"),
            _link(verb.params),
            _link(verb.result),
        ]
        for verb in map(VERBS.__getitem__, dict.fromkeys(order))
    ]
    yield _table(["Verb", "Profiles", "Params", "Result"], rows)
    yield _table(
        ["Notification", "Params"], [[f"`{m}`", _link(k)] for m, k in NOTIFICATIONS.items()]
    )
    for name in sorted(protocol.__all__):
        if (
            isinstance(kind := getattr(protocol, name), type)
            and Message in kind.__mro__[1:]
            and name != "Answer"
        ):
            yield f"## {name}"
            yield from filter(None, [" ".join((kind.__doc__ or "").split())])
            rows = [
                [f"`{f.name}`{'' if f.required else '?'}", f"`{_words(f.type)}`", _meaning(f.type)]
                for f in sorted(shapes.type_info(kind).fields, key=lambda f: not f.required)
            ]
            yield from [_table(["Field", "Type", "Meaning"], rows)] if rows else []


def _meaning(shape: shapes.Type) -> str:
    extra = shape.extra_json_schema if isinstance(shape, shapes.Metadata) else None
    return str((extra or {}).get("description", ""))


def _words(shape: shapes.Type) -> str:
    match shape:
        case shapes.Metadata():
            return _words(shape.type)
        case shapes.UnionType():
            return " or ".join(_words(t) for t in shape.types if not isinstance(t, shapes.NoneType))
        case shapes.LiteralType():
            return " or ".join(f'"{value}"' for value in shape.values)
        case shapes.CollectionType():
            return f"[{_words(shape.item_type)}, ...]"
        case shapes.TupleType():
            return f"[{', '.join(map(_words, shape.item_types))}]"
        case shapes.DictType():
            return f"{{name: {_words(shape.value_type)}}}"
        case shapes.StructType():
            return shape.cls.__name__
    names = {shapes.StrType: "string", shapes.IntType: "integer", shapes.BoolType: "boolean"}
    return names.get(type(shape), "any")


def _journeys() -> Iterator[str]:
    yield (
        "# Journey reference\n\nThis page lists everything that a journey can call. "
        f"[Adding a rule](architecture.md#adding-a-rule) has an example. {_MADE}"
    )
    yield (
        "**Sends** is a call to the target that the current rule judges. **Prepares** is a call "
        "whose refusal makes the case inconclusive. **Waits** ends on a condition."
    )
    yield _table(["Function", "What it does"], [_row(journey.scenario), _row(journey.rule)])
    classes = [getattr(journey, name) for name in journey.__all__]
    for kind in [parts.Driver, *filter(inspect.isclass, classes), WitnessDriver]:
        yield f"## {kind.__name__}\n\n{_one_line(kind.__doc__)}"
        if rows := list(_members(kind)):
            yield _table(["Name", "What it is or does"], rows)
    yield "## Standing checks"
    yield "[Your own check](architecture.md#your-own-check) shows `turnproof.timeline` in use."
    functions = [timeline.standing_check, timeline.kept, timeline.broken]
    yield _table(["Function", "What it does"], list(map(_row, functions)))
    for kind in [timeline.Timeline, timeline.Story, timeline.Event]:
        yield f"## {kind.__name__}\n\n{_one_line(kind.__doc__)}"
        yield _table(["Name", "What it is or does"], list(_members(kind)))
    kinds = [getattr(timeline, name) for name in timeline.__all__]
    events = [kind for kind in kinds if hasattr(kind, "lane")]
    rows = [[f"`{kind.__name__}`", kind.lane, _one_line(kind.__doc__)] for kind in events]
    yield _table(["Event", "Lane", "What happened"], sorted(rows, key=lambda row: row[1]))


def _members(kind: type) -> Iterator[list[str]]:
    """Its own, without overrides. An attribute counts if it has a docstring."""
    for node in ast.walk(ast.parse(inspect.getsource(kind))):
        for statement, after in pairwise(
            node.body if isinstance(node, ast.ClassDef | ast.FunctionDef) else ()
        ):
            match statement, after:
                case (ast.Assign([name]) | ast.AnnAssign(name), ast.Expr(ast.Constant(str(text)))):
                    yield [f"`{ast.unparse(name).removeprefix('self.')}`", _one_line(text)]
    for name, member in vars(kind).items():
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        is_override = hasattr(kind.__base__, name) and not function.__doc__
        if inspect.isfunction(function) and name[0] != "_" and not is_override:
            yield _row(function) if function is member else [f"`{name}`", _row(function)[1]]


def _row(function: object) -> list[str]:
    assert function.__doc__, f"{function.__qualname__} has no docstring."
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return [f"`{function.__name__}{inspect.Signature(plain)}`", _one_line(function.__doc__)]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _link(kind: type) -> str:
    return f"[{kind.__name__}](#{kind.__name__.lower()})"


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_bytes(text.encode())
