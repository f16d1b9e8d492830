"""The verbs of the `workbench` profile, as a journey uses them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby, takewhile
from typing import Literal

import msgspec

from turnproof.base.errors import Inconclusive, Unreadable
from turnproof.verbs.runs.holder import WithRun
from turnproof.verbs.runs.turn import Turn
from turnproof.verbs.screen import messages
from turnproof.verbs.screen.messages import Frames
from turnproof.verbs.screen.picture import Picture
from turnproof.wire.messages import Done, Refusal
from turnproof_reports.evidence import Frame

MAX_FRAMES = 5000
_USUAL_COLUMNS = 80


class Screen(WithRun):
    """The target's terminal screen, open on a Run."""

    _film: list[Picture]
    _before_the_keys: Sequence[Picture] = ()

    def show(self, columns: int = 80, rows: int = 24, *, colour: bool = True) -> None:
        """Prepares: sends `open_screen`."""
        declared = self.identity.screen
        if declared is None:
            raise Inconclusive(
                "The target declares the profile workbench, and no `screen`.",
                "Have the adapter give its labels and keys under `screen` in `hello`.",
            )
        self._declared, self._film, self._size = declared, [], (columns, rows)
        self.session.prepare(messages.OpenScreen(columns=columns, rows=rows, colour=colour), Done)

    def type(self, text: str) -> None:
        """Prepares: sends `press` with each character."""
        self._before_the_keys = self._film[-1:]
        self.session.prepare(messages.Press(keys=tuple(text)), Done)

    def paste(self, text: str) -> None:
        """Prepares: sends `paste`."""
        self.session.prepare(messages.Paste(text=text), Done)

    def press(self, action: str, *, times: int = 1) -> None:
        """Prepares: sends `press` with the keys that the target declares for the action."""
        self._before_the_keys = []
        if (keys := getattr(self._declared.keys, action)) is None:
            self.give_up(f"The target declares no keys for `{action}`.")
        self.session.prepare(messages.Press(keys=keys * times), Done)

    def resize(self, columns: int, rows: int) -> None:
        """Prepares: sends `resize`."""
        self._size = columns, rows
        self.session.prepare(messages.Resize(columns=columns, rows=rows), Done)

    def shows(
        self,
        what: str,
        holds: Callable[[Picture], object],
        *,
        due: bool = True,
        label: Literal["working", "your_move"] | None = None,
    ) -> Picture:
        """Waits, sending `look`, until the newest frame has the screen's size and `holds`.

        If it is the `label` that does not come, and that is a pattern, it may be the pattern that
        is wrong. The target is then blamed only if it matched until the person's latest keys.
        """

        # The control's own repaint must not pass for the one that the target owed.
        before_the_control: list[Picture] = []

        def look() -> object:
            self._look()
            film = before_the_control or self._film
            is_there = film and film[-1].size == self._size and holds(film[-1])
            return is_there and (label is None or label in film[-1].labels)

        def control() -> bool:
            before_the_control[:] = self._frames_until_it_repaints()
            return bool(before_the_control)

        miss = self.session.waiter.wait(look, due=due, control=control)
        judged = (before_the_control or self._film)[-1:]
        self._record("look()", judged)
        if not judged or judged[0].size != self._size:
            raise self._recorder.unprepared("gave no frame of the size that was asked for")
        if miss and self._declared.are_patterns and self._may_be_misread(label, judged[0]):
            name = f"the pattern `{label.replace('your_move', 'ready')}`" if label else "a pattern"
            raise Unreadable(
                f"turnproof waited for {what}, and the screen did not match {name}.",
                "The report has the screen. `turnproof doctor` proposes patterns.",
            )
        self.session.waiter.judge(f"a frame with {what}", miss)
        return judged[0]

    def shows_label(
        self, label: Literal["working", "your_move"], beside: str = "", *, due: bool = True
    ) -> Picture:
        """Waits for a frame with that label, no hint of a pending send, and any text `beside`."""
        what = "the working label" if label == "working" else "the person's label"
        return self.shows(
            f"{what} and '{beside}'" if beside else what,
            lambda picture: not picture.sending and picture.has(beside),
            due=due,
            label=label,
        )

    def glance(self) -> Picture:
        """The newest frame, with no wait and no step."""
        self._look()
        return self._film[-1]

    def look_back_at(self, picture: Picture) -> None:
        """Puts an earlier frame beside the checks that follow."""
        self._record("look() at an earlier frame", [picture])

    def repainted(self) -> Picture:
        """A frame that is sure to be newer than every key so far, since it has a new size."""
        self.resize(self._size[0] + 1, self._size[1])
        return self.shows("the new size", lambda _: True)

    def mark(self) -> int:
        """The number of frames so far, for `frames_since`."""
        self._look()
        return len(self._film)

    def frames_since(self, mark: int = 0) -> list[Picture]:
        """Every frame after the mark, without repeats."""
        self._look()
        pictures = [next(same) for _, same in groupby(self._film[mark:], lambda p: p.frame)]
        self._record("look() at every frame", pictures)
        return pictures

    def start_and_show(self, columns: int = 80, rows: int = 24, *, colour: bool = True) -> Picture:
        """Starts a Run, opens the screen, and waits for the person's label."""
        self.run.start()
        self.show(columns, rows, colour=colour)
        return self.wait_for_your_move()

    def wait_for_your_move(self) -> Picture:
        """Waits for a frame with the person's label."""
        return self.shows("the person's label", lambda _: True, due=False, label="your_move")

    def enter(self) -> str:
        """Types a new message, presses the key that sends it, and gives its text."""
        text = self.witness.message()
        self.type(text)
        self.press("send")
        return text

    def begin_by_keys(self) -> Turn:
        """Enters a message, and waits for its Turn and for the working label."""
        turn = self.run.turn_of(self.enter())
        self.shows_label("working")
        return turn

    def _may_be_misread(self, label: str | None, picture: Picture) -> bool:
        """A dialog that no pattern knows may be in the way. On a narrow screen words wrap."""
        if not picture.is_understood:
            return bool(label) or picture.size[0] >= _USUAL_COLUMNS
        if label is None or label in picture.labels:
            return False
        # A program may have other words for each phase of its work, and has one prompt.
        controls = self._film if label == "your_move" else self._before_the_keys
        return not any(label in each.labels for each in controls)

    def moves_among(self, pictures: Iterable[Picture]) -> list[list[str]]:
        """The labels of those that say it is the person's move, which a pattern cannot prove."""
        moves = [picture for picture in pictures if picture.your_move]
        if moves and self._declared.are_patterns:
            self.look_back_at(moves[0])
            raise Unreadable(
                "During a Turn the screen did not match the pattern `working`.",
                "The report has the screen. If it says so in other words, add them to the pattern.",
            )
        return [picture.labels for picture in moves]

    def _frames_until_it_repaints(self) -> list[Picture]:
        """Resizes the screen and back. There are none if it does not follow."""
        (columns, rows), known = self._size, len(self._film)

        def has_followed(size: tuple[int, int]) -> bool:
            self._look()
            return bool(self._film) and self._film[-1].size == size

        for size in [(columns + 1, rows), self._size]:
            self.session.adapter.call(messages.Resize(columns=size[0], rows=size[1]))
            if not self.session.waiter.until(partial(has_followed, size), due=True):
                return []
        late = takewhile(lambda picture: picture.size == self._size, self._film[known:])
        return [*self._film[:known], *late]

    def _look(self) -> None:
        answer = self.session.adapter.call(messages.Look())
        if not isinstance(answer, Frames) or len(self._film) > MAX_FRAMES:
            fault = "was refused" if isinstance(answer, Refusal) else "gave too many frames"
            raise Inconclusive(f"`look` {fault}.", f"Return up to {MAX_FRAMES} for one screen.")
        self._film += [Picture(frame, self._declared) for frame in answer.frames]

    def _record(self, call: str, pictures: Sequence[Picture]) -> None:
        labels = [" and ".join(picture.labels) or "no label" for picture in pictures]
        seen = ", then ".join(label for label, _ in groupby(labels)) or "no frame"
        frames = msgspec.convert(msgspec.to_builtins([p.frame for p in pictures]), list[Frame])
        self._recorder.note(call, seen, frames)
