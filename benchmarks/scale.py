"""Every command, metric and view against 2,000, 60,000 and 600,000 training samples.

The test set has 2,000. Jobs that compare all pairs of training samples stop at 60,000,
except the audit.
"""

import time
from pathlib import Path

from benchmarks.app import Timed
from benchmarks.common import KNN_TUI, jittered, metered, mnist, saved, scratch
from knn_tui.core.settings import METRICS

SIZES, ALL_PAIRS = (2000, 60_000, 600_000), 60_000
IMAGES = Path(__file__).parents[1] / "images"
# Each command's options, and whether it compares all pairs.
COMMANDS = {
    **{f"evaluate --metric {metric}": False for metric in METRICS},
    "evaluate --prototypes centroids": False,
    "evaluate --centres 8": False,
    "evaluate --prototypes edited": True,
    "evaluate --prototypes condensed": True,
    f"classify {IMAGES} --train": False,
    "sweep --metric elastic": True,
    "classes": True,
    "audit": False,
    "lab": False,
}
# The key that opens each view, what it shows when it is done, and whether it compares all pairs.
VIEWS = {
    "Browse": ("2t", b"training set", False),
    "Errors": ("3", b"most confused", False),
    "Draw": ("6 ", b"predicted", False),
    "Lab": ("7", b"RMSE", False),
    "Classes": ("5", b"within", True),
    "Tune, first metric": ("4", b"best so far", True),
}


def main() -> None:
    test = jittered(mnist()[1], 2000)
    for size in SIZES:
        path = saved(str(size), jittered(mnist()[0], size), test)
        print(f"{size:,} samples, {path.stat().st_size / 1e6:.0f} MB")
        jobs = {
            job: [*job.split(), path]
            for job, pairs in COMMANDS.items()
            if not pairs or size <= ALL_PAIRS
        }
        jobs["convert to .npz"] = ["convert", path, scratch() / f"{size}-copy.npz"]
        for job, arguments in jobs.items():
            name = job.replace(str(IMAGES), "images")
            print(
                "  {:<36} {:6.1f} s {:6.0f} MB".format(name, *metered(KNN_TUI, *arguments)),
                flush=True,
            )
        with Timed(KNN_TUI, path) as terminal:
            print(f"  {'Step view, from the start':<36} {terminal.until(b'predicted'):6.2f} s")
            terminal.until(b"errors")
            for view, (keys, marker, pairs) in VIEWS.items():
                if not pairs or size <= ALL_PAIRS:
                    terminal.rest()
                    terminal.started = time.perf_counter()
                    terminal.send(keys)
                    print(f"  {view:<36} {terminal.until(marker):6.2f} s", flush=True)
