"""Whether a message that was sent during a Turn has stayed in a terminal program's input."""

from types import SimpleNamespace

import pytest

from turnproof.clients.terminal.conversation import ScreenConversation
from turnproof.clients.terminal.preset import KeyPresses

MESSAGE = "Handle msg0002"


class TwoRows:
    """The last row of a transcript, with the input right below it."""

    settle_s = 0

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

    def is_asking(self):
        return False

    def wait(self, holds, moments):
        return holds()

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
    program = SimpleNamespace(terminal=terminal, preset=SimpleNamespace(keys=KeyPresses()))
    conversation = ScreenConversation(None, program)
    conversation._may_have_a_draft = was_just_stopped

    assert conversation._is_still_in_the_input(MESSAGE) is has_stayed
    assert terminal.draft == ""
