"""The input of a terminal program, which turnproof knows only by the echo of what it types."""

from collections.abc import Sequence

from turnproof.clients.terminal.terminal import Terminal
from turnproof.verbs.screen.reading import unwrapped

_PROBE, _NO_ECHO = "¤", "What was typed does not show on the screen."
_TRIES_TO_TYPE = 3


class InputBox:
    def __init__(self, terminal: Terminal, clear: Sequence[str]) -> None:
        self._terminal, self._clear = terminal, list(clear)
        self.may_have_a_draft = False
        """A stop or a restart may bring an earlier message back."""
        self._has_had_keys = False

    def type(self, text: str) -> None:
        """A program that has only just started may drop what is typed, so that is typed again.

        Later, keys with no echo may have answered some dialog, and what follows proves nothing.
        """
        terminal, tries = self._terminal, 1 if self._has_had_keys else _TRIES_TO_TYPE
        self._has_had_keys = True
        for attempt in range(tries):
            if self.may_have_a_draft or attempt:
                self._clear_for(text)
            (terminal.paste if "\n" in text else terminal.type)(text)
            if terminal.wait_for_the_echo(patience=_TRIES_TO_TYPE / tries):
                return
        raise terminal.unreadable(_NO_ECHO)

    def has_kept(self, text: str) -> bool:
        """Then one more character follows it, and clearing the input takes it off the screen.

        The first alone would also hold of a sent message that stands right above the input.
        """
        terminal = self._terminal
        terminal.type(_PROBE)
        if not terminal.wait_for_the_echo(patience=_TRIES_TO_TYPE):
            raise terminal.unreadable(_NO_ECHO)
        end = unwrapped(text)[-12:]
        is_followed, times = self._times_shown(end + _PROBE) > 0, self._times_shown(end)
        terminal.press(self._clear * (text.count("\n") * 2 + 1 if is_followed else 1))
        terminal.expect("the input to be empty", lambda: not self._times_shown(_PROBE))
        return is_followed and self._times_shown(end) < times

    def _clear_for(self, next_text: str) -> None:
        """If the draft is the very text that comes next, its echo shows only once it has gone."""
        times = self._times_shown(next_text)
        self._terminal.press(self._clear)
        self._terminal.wait(lambda: not times or self._times_shown(next_text) < times, 1)
        self.may_have_a_draft = False

    def _times_shown(self, text: str) -> int:
        return unwrapped(*self._terminal.lines).count(unwrapped(text))
