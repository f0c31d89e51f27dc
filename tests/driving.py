"""Driving the app by keys, headless."""

import asyncio
import functools
import random
from contextlib import asynccontextmanager

from knn_tui.core.settings import Source
from knn_tui.tui.app import KnnApp

SIZES = [(80, 24), (120, 40)]


def app_on(data=None, style=None, source=None, **settings):
    return KnnApp(source or Source(data and str(data)), settings, style)


async def settled(pilot):
    """Wait until nothing runs, also after whatever finished work has caused."""
    app, quiet = pilot.app, 0
    async with asyncio.timeout(120):
        while quiet < 2:
            await pilot.pause(0.03)
            await app.keys.join()
            quiet = (
                quiet + 1
                if (app.view or len(app.screen_stack) > 1) and not app.jobs.running()
                else 0
            )


def scenario(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await settled(self.pilot)
        return self.text

    async def answer(self, text):
        await self.pilot.press("ctrl+u", *text)
        return await self.press("enter")

    async def pick(self, key, name):
        await self.press(key, "g")
        at = next(
            at for at, choice in enumerate(self.app.screen.choices) if choice.startswith(name)
        )
        await self.pilot.press(*["down"] * at)
        return await self.press("enter")

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y))
        await settled(self.pilot)
        return self.text

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text for strip in strips)


@asynccontextmanager
async def running(app, size=(80, 24)):
    async with app.run_test(size=size, notifications=True) as pilot:
        await settled(pilot)
        yield Driver(pilot)


MONKEY_KEYS = [
    *"123456789" * 2,
    *"hjkleEgGdnrxwtfcbaiuUsSTmvpyRAWJzZDL,+-[]/?0",
    *["left", "right", "up", "down", "enter", "escape"] * 3,
    *["space", "home", "end", "pageup", "pagedown", "tab"],
]


async def monkey(driver, steps, seed, only=""):
    """Random keys, clicks and resizes. It never quits, and never opens other data."""
    chance, pilot = random.Random(seed), driver.pilot
    for _ in range(steps):
        draw, (width, height) = chance.random(), driver.app.size
        if draw < 0.04:
            wild = chance.randint(20, 300), chance.randint(5, 100)
            await pilot.resize_terminal(*chance.choice([wild, wild, (60, 20), *SIZES]))
        elif draw < 0.16:  # above the bottom line, where quit is
            await pilot.click(offset=(chance.randrange(width), chance.randrange(height - 1)))
        else:
            keys = [*only, "enter", "escape"] if only else MONKEY_KEYS
            await pilot.press(chance.choice(keys))
            await driver.app.keys.join()
