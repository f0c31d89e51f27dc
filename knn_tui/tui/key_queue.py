"""Keys take effect one after another, each only when what it acts on is there.

Textual gives each key to whatever has the focus as it arrives. In `r7⏎l` the 7 would reach the view
before the prompt has opened, and the l would reach the prompt before it has closed. And an `r` for
a list that is still being made would do nothing, leaving the keys after it out of step.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App

from knn_tui.tui.textual_internals import forget_alt_keys

PATIENCE = 1.0  # seconds for which keys are held before Esc and q go past them
# Terminals with the kitty protocol give the keypad's keys names of their own.
_KEYPAD = {
    "add": ("plus", "+"),
    "subtract": ("minus", "-"),
    "divide": ("slash", "/"),
    "multiply": ("asterisk", "*"),
    "decimal": ("full_stop", "."),
}

forget_alt_keys()


class KeyQueue:
    def __init__(
        self,
        app: App[Any],
        deliver: Callable[[events.Key], Awaitable[None]],
        must_wait: Callable[[str], bool],
    ) -> None:
        self._app, self._deliver, self._must_wait = app, deliver, must_wait
        self._keys: asyncio.Queue[events.Key] = asyncio.Queue()
        self._held_since: float | None = None
        self._dropping = False

    @property
    def stuck(self) -> bool:
        """Whether keys have been held for so long that the user will have noticed."""
        return self._held_since is not None and time.monotonic() - self._held_since > PATIENCE

    @property
    def waiting(self) -> int:
        return self._keys.qsize() + (self._held_since is not None)

    def put(self, event: events.Key) -> None:
        if event.key.startswith("alt+") and (character := event.character):
            self._keys.put_nowait(events.Key("escape", "\x1b"))
            name = character if character.isalnum() else event.key.removeprefix("alt+")
            event = events.Key(name, character)
        self._keys.put_nowait(events.Key(*_KEYPAD[event.key]) if event.key in _KEYPAD else event)

    def drop_waiting(self) -> None:
        """For when what they were typed for will not come."""
        self._dropping = self._held_since is not None
        while not self._keys.empty():
            self._keys.get_nowait()
            self._keys.task_done()

    async def join(self) -> None:
        await self._keys.join()

    async def run(self) -> None:
        while True:
            event = await self._keys.get()
            while not self._dropping and self._must_wait(event.key):
                self._held_since = self._held_since or time.monotonic()
                await asyncio.sleep(0.01)
            dropped, self._dropping, self._held_since = self._dropping, False, None
            if not dropped:
                await self._deliver(event)
                await self._settle()
            self._keys.task_done()

    async def _settle(self) -> None:
        """Once for the key to find its binding, once for what that posts, and on until it rests."""
        seen = [self._target()]
        while len(seen) < 3 or seen[-1] is not seen[-2]:
            await self._drain()
            seen.append(self._target())

    def _target(self) -> Any:
        return self._app.screen.focused or self._app.screen

    async def _drain(self) -> None:
        """Wait for the messages that are on their way up from the focus."""
        for node in self._target().ancestors_with_self:
            passed = asyncio.Event()
            if node.call_later(passed.set):
                with suppress(TimeoutError):  # the node may be removed first
                    async with asyncio.timeout(1):
                        await passed.wait()
