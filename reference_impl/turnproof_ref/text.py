"""Text from outside, made fit to store."""

import re


def whole_characters(text: str) -> str:
    """Half a surrogate pair, as from bytes that could not be decoded, cannot be saved as UTF-8."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
