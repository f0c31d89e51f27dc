"""Reading numbers and pages: how well, and how fast beside RapidOCR."""

import csv
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from benchmarks.common import KNN_TUI, compare, metered, mnist, race, real, scratch
from benchmarks.scenes import TROUBLES, numbers, photo
from knn_tui.analysis.readings import readings
from knn_tui.core.cache import Cache
from knn_tui.core.progress import thread_count
from knn_tui.core.settings import Settings, Source
from knn_tui.reading import pages
from knn_tui.workbench import Workbench
from knn_tui.writing import judging
from knn_tui.writing.spelling import is_read

RAPID_SCRIPT = """
import json, pathlib, sys
from rapidocr import RapidOCR
threads = {"EngineConfig.onnxruntime.intra_op_num_threads": int(sys.argv[2])}
engine = RapidOCR(params={"Global.log_level": "critical", **threads})
paths = sorted(pathlib.Path(sys.argv[1]).glob("*.jpg"))
found = {path.name: engine(str(path), use_det=False, use_cls=False).txts for path in paths}
print(json.dumps({name: "".join(texts or ()) for name, texts in found.items()}))
"""


def ours(source: Source) -> dict[str, str]:
    pages._cut_before, pages._normalised_before = Cache(1), Cache(1)
    judging._judges = Cache(1)
    result = Workbench.open(replace(source, no_edits=True)).evaluate(Settings())
    return {each.name: each.text for each in readings(result)}


def rapid(one_line: bool) -> Callable[[str], dict[str, str]]:
    """Told that a picture is one line, it skips its search for text, the slowest part.

    Its step that turns text upright is off, since it reads fewer of these pictures with it.
    """
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": thread_count()}
    engine = RapidOCR(params={"Global.log_level": "critical", **threads})

    def read(folder: str) -> dict[str, str]:
        paths = sorted(real(folder).iterdir())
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


def score(reader: str, folder: str, texts: dict[str, str]) -> None:
    with real(f"{folder}.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    for kind in dict.fromkeys(row["file"].split("-")[0] for row in rows):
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
    made = list(numbers(mnist()[0], 40))
    for trouble in TROUBLES:
        (folder := scratch() / trouble).mkdir()
        chance = np.random.default_rng(0)
        for at, (mask, _) in enumerate(made):
            photo(mask, trouble, chance).save(folder / f"scene{at:03}x.jpg")
        read = ours(Source(test=(str(folder),))).values()
        exact = sum(map(is_read, read, (text for _, text in made), strict=True))
        print(f"generated photos, {trouble}: {exact} of {len(made)}")


def cells() -> None:
    """As whole commands."""
    zipfile.ZipFile(real("cells/logbooks.zip")).extractall(scratch())
    train, test, saved = (str(scratch() / name) for name in ("train", "test", "site.npz"))
    seconds, peak = metered(KNN_TUI, "convert", "--train", train, "--texts", saved)
    print(f"learning from the training cells: {seconds:.0f} s, {peak:.0f} MB")
    evaluate = [KNN_TUI, "evaluate", "--test", test, "--format", "json"]
    commands = {
        "taught": [*evaluate, "--train", saved],
        "untaught": evaluate,
        "RapidOCR": [sys.executable, "-c", RAPID_SCRIPT, test, str(thread_count())],
    }
    said = {}

    def run(name: str) -> None:
        said[name] = json.loads(subprocess.check_output(commands[name], stderr=subprocess.DEVNULL))

    *own, theirs = race(*(partial(run, name) for name in commands), rounds=2)
    for name, seconds in zip(("taught", "untaught"), own, strict=True):
        compare(f"the test cells, {name}", seconds, "RapidOCR, one line", theirs)
        print(said[name]["texts"])
    with Path(test, "values.txt").open(encoding="utf-8") as stream:
        rows = list(csv.reader(stream, delimiter=";"))[1:]
    print("RapidOCR:", sum(is_read(said["RapidOCR"][name], text) for name, text in rows))


def main() -> None:
    readers = {
        "knn-tui": lambda folder: ours(Source(test=(str(real(folder)),))),
        "RapidOCR": rapid(False),
        "RapidOCR, one line": rapid(True),
    }
    for (name, read), folder in product(readers.items(), ("pages", "photos")):
        score(name, folder, read(folder))
    own, *others = race(*(partial(read, "pages") for read in readers.values()), rounds=2)
    for name, seconds in zip(list(readers)[1:], others, strict=True):
        compare("the 64 pictures", own, name, seconds)
    cells()
    large_page()
    generated()
