"""Write `keys.md` from the bindings, and the README's pictures from the running app."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from knn_tui.core.settings import Source
from knn_tui.tui.app import KnnApp
from knn_tui.tui.dialogs.pages import key_reference

DOCS = Path(__file__).parent


async def screenshot(data: str | None, keys: str, size: tuple[int, int]) -> str:
    app = KnnApp(Source(data, no_edits=True), {"k": 5, "metric": "euclidean"}, theme="tokyo-night")
    async with app.run_test(size=size) as pilot:
        while not (app.view and app.session.run().value):
            await pilot.pause(0.1)
        await pilot.press(*keys)
        await pilot.pause(0.5)
        # The viewer's own monospace font will do: the picture fetches nothing.
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.S)


if __name__ == "__main__":
    os.environ |= {"XDG_CACHE_HOME": tempfile.mkdtemp(), "COLORTERM": "truecolor"}  # a fresh start
    (DOCS / "keys.md").write_text(key_reference(KnnApp), "utf-8")
    (DOCS / "step.svg").write_text(asyncio.run(screenshot(None, "ee", (120, 40))), "utf-8")
    (DOCS / "plane.svg").write_text(asyncio.run(screenshot("points", "++ll", (100, 30))), "utf-8")
