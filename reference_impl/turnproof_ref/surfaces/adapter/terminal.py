"""The real Workbench on Textual's headless terminal, with a record of each frame that it paints."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from rich.color import Color
from rich.style import Style
from rich.terminal_theme import MONOKAI
from textual import events
from textual.geometry import Size
from textual.pilot import Pilot
from textual.strip import Strip

from turnproof import protocol
from turnproof_ref.app.drafts import DraftFile
from turnproof_ref.app.projection import Port
from turnproof_ref.surfaces.workbench.app import Workbench

_Act = Callable[[Pilot[None]], Coroutine[Any, Any, None]]


class _Filmed(Workbench):
    def __init__(self, port: Port, saved: DraftFile) -> None:
        super().__init__(port, saved)
        self.film: list[tuple[Size, list[Strip]]] = []

    def post_display_hook(self) -> None:
        if self.screen_stack and not self._batch_count:
            self.film.append((self.screen.outer_size, self.screen._compositor.render_strips()))


class Terminal:
    def __init__(self, port: Port, folder: Path, screen: protocol.OpenScreen) -> None:
        os.environ.pop("NO_COLOR", None)
        os.environ.update({} if screen.colour else {"NO_COLOR": "1"})
        self._ready: Future[None] = Future()
        self._over: Future[None] = Future()
        threading.Thread(target=self._serve, args=(port, folder, screen), daemon=True).start()
        self._ready.result()

    def press(self, keys: Sequence[str]) -> None:
        self._post([events.Key(key, key if len(key) == 1 else None) for key in keys])

    def paste(self, text: str) -> None:
        self._post([events.Paste(text)])

    def resize(self, columns: int, rows: int) -> None:
        self._do(lambda pilot: pilot.resize_terminal(columns, rows))

    def frames(self) -> tuple[protocol.Frame, ...]:
        if self._over.done():
            self._over.result()
        painted = self._app.film[:]
        del self._app.film[: len(painted)]
        return tuple(_frame(size, strips) for size, strips in painted)

    def close(self) -> None:
        if not self._over.done():
            self._loop.call_soon_threadsafe(self._closing.set)
        self._over.result()

    def _post(self, inputs: Sequence[events.Event]) -> None:
        async def post(pilot: Pilot[None]) -> None:
            for event in inputs:
                pilot.app.post_message(event)
            # Once for the app to pass them on, and once for the widget to take them.
            await pilot.pause(0)
            await pilot.pause(0)

        self._do(post)

    def _do(self, act: _Act) -> None:
        # Textual finds its app in the context.
        submit = asyncio.run_coroutine_threadsafe
        self._context.copy().run(submit, act(self._pilot), self._loop).result()

    def _serve(self, port: Port, folder: Path, screen: protocol.OpenScreen) -> None:
        async def show(draft: DraftFile) -> None:
            self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
            self._app = _Filmed(port, draft)
            async with self._app.run_test(size=(screen.columns, screen.rows)) as self._pilot:
                self._context = contextvars.copy_context()
                self._ready.set_result(None)
                await self._closing.wait()
            draft.save(self._app.unsent())

        try:
            with closing(DraftFile(folder)) as draft:
                asyncio.run(show(draft))
        except BaseException as error:
            (self._over if self._ready.done() else self._ready).set_exception(error)
        else:
            self._over.set_result(None)


def _frame(size: Size, strips: list[Strip]) -> protocol.Frame:
    lines = tuple(
        tuple(protocol.Span(text=part.text, **_look(part.style)) for part in strip.simplify())
        for strip in strips
    )
    return protocol.Frame(columns=size.width, rows=size.height, lines=lines)


@lru_cache(maxsize=256)
def _look(style: Style | None) -> dict[str, Any]:
    style = style or Style()
    flags = {name: bool(getattr(style, name)) for name in ("bold", "dim", "reverse", "underline")}
    return {"colour": _hex(style.color), "background": _hex(style.bgcolor), **flags}


def _hex(colour: Color | None) -> str | None:
    return None if colour is None or colour.is_default else colour.get_truecolor(MONOKAI).hex
