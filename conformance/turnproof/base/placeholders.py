"""Names in double braces, such as `{{port}}`, in the text of a user's file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from turnproof.base.errors import BadInput, did_you_mean

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def filled(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1].lower(), found[0]), text)


def filled_value(value: Any, values: Mapping[str, str]) -> Any:
    """With every text in it filled in, however deep that lies."""
    if isinstance(value, dict):
        return {name: filled_value(each, values) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [filled_value(each, values) for each in value]
    return filled(value, values) if isinstance(value, str) else value


def placeholders_in(texts: Iterable[str], known: Sequence[str], path: Path | str) -> list[str]:
    used = [found.lower() for text in texts for found in PLACEHOLDER.findall(text)]
    for name in used:
        if name not in known:
            raise BadInput(
                f"{path}: there is no placeholder {{{{{name}}}}}.",
                f"{did_you_mean(name, known)}The placeholders are {', '.join(known)}.",
            )
    return used
