"""A page of pictures out of any number. Only those on the page exist as widgets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from textual import events
from textual.containers import Grid
from textual.message import Message

from knn_tui.core.dataset import Dataset
from knn_tui.output.text import Line, say
from knn_tui.tui.styling import set_captions
from knn_tui.tui.widgets.painted import Figure, Picture

_WIDTHS = (64, 48, 32, 28, 24, 20, 16, 14, 12, 10, 8, 6)  # of a picture; it is half as tall
_WIDEST_VALUES = 28  # a short list of values gains nothing from more


@dataclass(frozen=True)
class Pages:
    """What a gallery shows."""

    count: int
    figure: Callable[[int, int], Figure]  # from a place in the list, and the width of a tile
    captions: int = 1  # the lines that each figure adds to its picture
    at_least: int = 1  # pictures are as large as they can be with this many on a page
    narrowest: int = 12  # and no narrower than this, if even one fits
    cursor: int | None = None  # is kept on the page
    footing: Callable[[range], Line] | None = None
    values: int = 0  # for a table's samples, the lines that each takes, whatever its width


def values_listed(data: Dataset) -> int:
    """What `Pages.values` is for these samples."""
    return 0 if data.has_pictures else len(data.column_names)


class Gallery(Grid):
    @dataclass
    class Picked(Message):
        gallery: Gallery
        place: int

        @property
        def control(self) -> Gallery:
            return self.gallery

    def __init__(self, **more: Any) -> None:
        self._tiles = [Picture() for _ in range(3)]  # the usual few are there for the first layout
        super().__init__(*self._tiles, **more)
        self.across, self.down = 3, 1
        self._pages: Pages | None = None
        self._start = 0

    def show(self, pages: Pages | None) -> None:
        self._pages = pages
        self._fill()

    def on_resize(self) -> None:
        self._fill()

    def on_click(self, event: events.Click) -> None:
        for at, tile in enumerate(self._tiles):
            if tile.subject and tile.region.contains_point(event.screen_offset):
                self.post_message(self.Picked(self, self._start + at))

    def _fill(self) -> None:
        pages, (width, height) = self._pages, self.content_size
        if pages and width and height:
            self._arrange(pages, width, height)
        page = self._page(pages) if pages else range(0)
        for offset, tile in enumerate(self._tiles):
            shown = pages and offset < len(page)
            figure = pages.figure(page[offset], width // self.across) if pages and shown else None
            # Tiles may differ by a cell, but their pictures should not.
            tile.subject = figure and replace(figure, widest=width // self.across)
        footing = pages.footing(page) if pages and pages.footing else self._more(page)
        set_captions(self, subtitle=footing)

    def _more(self, page: range) -> Line:
        count = self._pages.count if self._pages else 0
        return say(f"{page.start + 1}-{page.stop} of {count:,}") if 0 < len(page) < count else []

    def _arrange(self, pages: Pages, width: int, height: int) -> None:
        def grid(columns: int) -> tuple[int, int]:
            rows = min(columns // 2, pages.values + 1) if pages.values else columns // 2
            return width // columns, height // (rows + pages.captions)

        is_short_list = 0 < pages.values <= _WIDEST_VALUES // 2
        widths = [each for each in _WIDTHS if each <= _WIDEST_VALUES or not is_short_list]
        possible = [columns for columns in widths if all(grid(columns))] or [_WIDTHS[-1]]
        allowed = [columns for columns in possible if columns >= pages.narrowest] or possible[:1]
        enough = (c for c in allowed if grid(c)[0] * grid(c)[1] >= pages.at_least)
        columns = next(enough, allowed[-1])
        across, down = (max(1, each) for each in grid(columns))
        if across > 3 and width // across == columns and (across - 1) * down >= pages.at_least:
            across -= 1  # so that there is a gap between the pictures
        while down > 1 and across * (down - 1) >= pages.count:
            down -= 1
        across = min(across, -(-max(pages.at_least, pages.count, 1) // down))
        if (across, down) != (self.across, self.down):
            self.across, self.down = across, down
            self.styles.grid_size_columns, self.styles.grid_size_rows = across, down
            more = [Picture() for _ in range(across * down - len(self._tiles))]
            self._tiles += more
            if more:
                self.mount_all(more)
            for at, tile in enumerate(self._tiles):
                tile.display = at < across * down

    def _page(self, pages: Pages) -> range:
        """It scrolls by rows, and only as far as the cursor needs."""
        line, top = (pages.cursor or 0) // self.across, self._start // self.across
        self._start = min(max(top, line - self.down + 1), line) * self.across
        room = self.across * self.down
        return range(self._start, max(self._start, min(self._start + room, pages.count)))
