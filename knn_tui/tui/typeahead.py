"""Keys that arrive in a burst, as over a slow link, take effect one after another.

Textual gives each key to whatever has the focus as it arrives. In `r7⏎l` the 7 would reach the view
before the prompt has opened, and the l would reach the prompt before it has closed.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App


class Typeahead:
    def __init__(self, app: App[Any], deliver: Callable[[events.Key], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self.keys: asyncio.Queue[events.Key] = asyncio.Queue()

    async def run(self) -> None:
        while True:
            await self._deliver(await self.keys.get())
            # Once for the key to find its binding, once for what that posts, and on until it rests.
            seen = [self._target()]
            while len(seen) < 3 or seen[-1] is not seen[-2]:
                await self._drain()
                seen.append(self._target())
            self.keys.task_done()

    def _target(self) -> Any:
        return self._app.screen.focused or self._app.screen

    async def _drain(self) -> None:
        """Wait for the messages that are on their way up from the focus."""
        for node in self._target().ancestors_with_self:
            passed = asyncio.Event()
            if node.call_later(passed.set):
                with suppress(TimeoutError):  # the node may be removed first
                    await asyncio.wait_for(passed.wait(), 1)
