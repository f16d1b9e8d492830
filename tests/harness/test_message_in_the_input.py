"""Whether a message that was sent during a Turn has stayed in a terminal program's input."""

import pytest

from turnproof.clients.terminal.input_box import InputBox
from turnproof.clients.terminal.preset import KeyPresses

MESSAGE = "Handle msg0002"


class TwoRows:
    """The last row of a transcript, with the input right below it."""

    def __init__(self, above, draft):
        self.above, self.draft = above, draft

    @property
    def lines(self):
        return [f"┃ {self.above}", f"┃ {self.draft}"]

    def type(self, text):
        self.draft += text

    def press(self, keys):
        assert set(keys) == {"\x15"}
        self.draft = ""

    def wait_for_the_echo(self, patience):
        return True

    def expect(self, what, holds):
        assert holds(), what


@pytest.mark.parametrize("was_just_stopped", [False, True])
@pytest.mark.parametrize(
    ("above", "draft", "has_stayed"),
    [
        (MESSAGE, "", False),
        ("Done.", "", False),
        ("Done.", MESSAGE, True),
        (MESSAGE, MESSAGE, True),
    ],
)
def test_only_what_clearing_removes_was_in_the_input(above, draft, has_stayed, was_just_stopped):
    terminal = TwoRows(above, draft)
    box = InputBox(terminal, KeyPresses().clear)
    box.may_have_a_draft = was_just_stopped

    assert box.has_kept(MESSAGE) is has_stayed
    assert terminal.draft == ""
