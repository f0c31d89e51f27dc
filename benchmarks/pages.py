"""Reading numbers and pages: how well, and how fast beside RapidOCR."""

import csv
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from benchmarks.common import KNN_TUI, compare, metered, mnist, race, real, scratch
from benchmarks.scenes import scenes
from knn_tui.analysis.readings import readings
from knn_tui.core.cache import Cache
from knn_tui.core.progress import thread_count
from knn_tui.core.settings import Settings, Source
from knn_tui.reading import pages, picture_files
from knn_tui.workbench import Workbench
from knn_tui.writing import judging


def ours(source: Source) -> dict[str, str]:
    pages._cut_before, picture_files._normalised_before = Cache(1), Cache(1)
    judging._judges = Cache(1)
    result = Workbench.open(replace(source, no_edits=True)).evaluate(Settings())
    return {each.name: each.text for each in readings(result)}


def rapid(one_line: bool) -> Callable[[], dict[str, str]]:
    """Told that a picture is one line, it skips its search for text, the slowest part.

    Its step that turns text upright is off, since it reads fewer of these pictures with it.
    """
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": thread_count()}
    engine = RapidOCR(params={"Global.log_level": "critical", **threads})

    def read() -> dict[str, str]:
        paths = sorted(real("pages").iterdir())
        found = [engine(str(path), use_det=not one_line, use_cls=False) for path in paths]
        return {
            path.name: "".join(each.txts or ()) for path, each in zip(paths, found, strict=True)
        }

    return read


def edit_distance(first: list[str], second: list[str]) -> int:
    row = list(range(len(second) + 1))
    for y, own in enumerate(first, 1):
        above, row = row, [y]
        for x, other in enumerate(second):
            row.append(min(row[-1] + 1, above[x + 1] + 1, above[x] + (own != other)))
    return row[-1]


def score(reader: str, texts: dict[str, str]) -> None:
    with real("pages.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    for kind in ("page", "cheque"):
        exact = matched = digits = 0
        for row in (chosen := [row for row in rows if row["file"].startswith(kind)]):
            order = sorted if row["order"] == "any" else list
            read, true = (order(re.sub(r"\D", "", t)) for t in (texts[row["file"]], row["text"]))
            exact += read == true
            matched += len(true) - edit_distance(read, true)
            digits += len(true)
        print(f"{reader:<20} {kind}s {exact} of {len(chosen)}, digits {matched / digits:.1%}")


def large_page() -> None:
    sheet, digits = Image.new("L", (4000, 3000), 255), mnist()[1].ink
    for at in range(500):
        digit = Image.fromarray(255 - digits[at]).resize((140, 140), Image.Resampling.BICUBIC)
        sheet.paste(digit, (60 + at % 25 * 155, 40 + at // 25 * 146))
    sheet.save(path := scratch() / "large.jpg")
    seconds, peak = metered(KNN_TUI, "classify", path)
    count = len(re.sub(r"\s", "", ours(Source(test=(str(path),)))[path.name]))
    print(f"12 megapixels, 500 digits: {count} found, {seconds:.1f} s, {peak:.0f} MB")


def generated() -> None:
    (folder := scratch() / "scenes").mkdir()
    texts = []
    for at, (picture, text) in enumerate(scenes(mnist()[0], 250)):
        picture.save(folder / f"scene{at:03}x.png")
        texts.append(text)
    read = ["".join(each.split()) for each in ours(Source(test=(str(folder),))).values()]
    print(f"generated numbers: {np.equal(read, texts).sum()} of {len(texts)}")


def main() -> None:
    source = Source(test=(str(real("pages")),))
    readers = {"knn-tui": lambda: ours(source), "RapidOCR": rapid(False)}
    readers["RapidOCR, one line"] = rapid(True)
    for name, read in readers.items():
        score(name, read())
    own, *others = race(*readers.values(), rounds=2)
    for name, seconds in zip(list(readers)[1:], others, strict=True):
        compare("the 64 pictures", own, name, seconds)
    large_page()
    generated()
