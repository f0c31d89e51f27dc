"""Write `keys.md` from the bindings, and the README's pictures from the running app."""

import asyncio
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from knn_tui.core.settings import Source
from knn_tui.tui.app import KnnApp
from knn_tui.tui.dialogs.pages import key_reference

DOCS = Path(__file__).parent


async def screenshot(source: Source, keys: Sequence[str], size: tuple[int, int]) -> str:
    app = KnnApp(
        source, {} if source.test else {"k": 5, "metric": "euclidean"}, theme="tokyo-night"
    )
    async with app.run_test(size=size) as pilot:
        while not (app.view and app.session.run().value):
            await pilot.pause(0.1)
        await pilot.press(*keys)
        await app.keys.join()
        await pilot.pause(0.5)
        # The viewer's own monospace font will do: the picture fetches nothing.
        return re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.S)


if __name__ == "__main__":
    home = tempfile.mkdtemp()  # a fresh start
    os.environ |= {"XDG_CACHE_HOME": home, "XDG_DATA_HOME": home, "COLORTERM": "truecolor"}
    (DOCS / "keys.md").write_text(key_reference(KnnApp), "utf-8")
    page = Source(test=(str(DOCS.parent / "images" / "page.png"),))
    for name, scene in {
        "step": (Source(), "ee", (120, 40)),
        "plane": (Source("points"), "++ll", (100, 30)),
        "page": (page, ["enter", "enter", "l"], (120, 40)),
    }.items():
        (DOCS / f"{name}.svg").write_text(asyncio.run(screenshot(*scene)), "utf-8")
