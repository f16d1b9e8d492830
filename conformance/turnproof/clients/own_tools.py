"""The `[tools]` of a target's file: its real tools, and what each of them may do."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from turnproof.base.errors import BadInput
from turnproof.base.placeholders import placeholders_in
from turnproof.wire.messages import OwnTool, Store

_MOST_TOOLS, _LONGEST_STORE = 60, 56
_EFFECT = r"^([A-Z]+|/[!-~]*|[A-Z]+ /[!-~]*)?\Z"
_OF_A_CALL = ("n", "service_url")
_OF_A_SHELL = ("command-grants", "modes")


class ToolTable(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """`OwnTool` explains the keys."""

    arguments: dict[str, Any]
    asks: bool | None = None
    """By default, as the file says."""
    finishes: bool = False
    repeatable: bool = False
    reply: Any = None
    effect: Annotated[str, msgspec.Meta(pattern=_EFFECT)] = ""
    count: tuple[str, ...] = ()


def check_tools(
    tools: Mapping[str, ToolTable], known: Sequence[str], path: Path, *, knows_the_service: bool
) -> None:
    if len(tools) > _MOST_TOOLS:
        raise BadInput(f"{path}: it has more than {_MOST_TOOLS} tools.", "Split it in two files.")
    for name, tool in tools.items():
        place = f"{path}, [tools.{name}]"
        # JSON has no dates, which TOML can write without quotes.
        tool.arguments, tool.reply = msgspec.to_builtins((tool.arguments, tool.reply))
        placeholders_in([json.dumps(tool.reply)], _OF_A_CALL, place)
        if "n" not in (used := placeholders_in([json.dumps(tool.arguments)], _OF_A_CALL, place)):
            raise BadInput(
                f"{place}: its arguments lack {{{{n}}}}, by which each call is known.",
                'Put it in a value that the tool passes on, as in order_id = "ORD-{{n}}".',
            )
        if tool.count and "n" not in placeholders_in(tool.count, ["n", *known], place):
            raise BadInput(
                f"{place}: its count lacks {{{{n}}}}.", "Have it count the runs of that call alone."
            )
        if not (tool.count or knows_the_service or "service_url" in used):
            raise BadInput(
                f"{place}: nothing would show that it runs, since {{{{service_url}}}} is not used.",
                'Point the tool at it in `env`, as in PAYMENTS_URL = "{{service_url}}". '
                "If it calls no service, give it a `count`.",
            )


def stores_for(
    tools: Mapping[str, ToolTable], capabilities: Sequence[str], taken: str, *, asks: bool
) -> Iterator[Store]:
    """The first meets the whole catalogue, so it is the one with which most can go wrong."""
    tables = {name: msgspec.structs.asdict(table) for name, table in tools.items()}
    for table in tables.values():
        table["asks"] = asks if table["asks"] is None else table["asks"]
    declared = [OwnTool(name=name, **table) for name, table in tables.items()]
    declared.sort(key=lambda tool: (not tool.asks, bool(tool.count), tool.repeatable))
    has, names = [each for each in capabilities if each not in _OF_A_SHELL], {taken}
    for place, tool in enumerate(declared, 1):
        name = re.sub(r"[^a-z0-9_]", "_", tool.name.lower()).strip("_")[:_LONGEST_STORE] or "tool"
        names.add(name := f"{name}_{place}" if name in names else name)
        yield Store(name=name, capabilities=(*has, "own-tools"), tool=tool)
