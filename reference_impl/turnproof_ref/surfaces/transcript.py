"""A Run's transcript in words, for the Workbench and the command line alike."""

from turnproof_ref.records import Entry, EntryKind
from turnproof_ref.text import whole_characters

MARKS: dict[EntryKind, str] = {
    "person": "> ",
    "prompt": "> ",
    "agent": "",
    "tool": "~ ",
    "output": "| ",
    "step": "== ",
    "notice": "* ",
    "completed": "",
    "cancelled": "! ",
    "failed": "! ",
}

# One for one, so that a draft's columns stay where they are.
_STAND_INS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
}


def visible(text: str) -> str:
    """With a picture in place of each character that a terminal would obey."""
    return whole_characters(text.translate(_STAND_INS))


def wording(entry: Entry) -> str:
    if entry.kind == "tool":  # some agents announce a call before they ask, so it may never run
        return visible(f"Tool call: {entry.text}").expandtabs(4)
    outcomes = {
        "cancelled": f"Interrupted. {entry.text}".strip(),
        "failed": f"Failed. {entry.text}",
    }
    return visible(outcomes.get(entry.kind, entry.text).replace("\r\n", "\n")).expandtabs(4)
