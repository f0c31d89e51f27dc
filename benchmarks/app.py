"""The app in a real pseudo-terminal at 80×24, against a bare Textual app with one label."""

import os
import select
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.common import KNN_TUI, jittered, mnist, real, saved, scratch
from tests.terminal import Terminal

BARE = """
from textual.app import App
from textual.widgets import Label
class Bare(App):
    count = 0
    def compose(self):
        yield Label("count 0")
    def on_key(self):
        self.count += 1
        self.query_one(Label).update(f"count {self.count}")
Bare().run()
"""
RIGHT = b"\x1b[C"


class Timed(Terminal):
    """Reads raw bytes, since emulating the screen would take longer than drawing it."""

    def __init__(self, *command: object, home: str = "", **env: str) -> None:
        home = home or tempfile.mkdtemp(dir=scratch())  # so that no run returns to another's place
        homes = {"XDG_DATA_HOME": home, "XDG_CACHE_HOME": home}
        super().__init__(*command, COLORTERM="truecolor", **homes, **env)
        self.started = time.perf_counter()

    def take(self, seconds: float) -> bytes:
        ready = select.select([self.child.child_fd], [], [], seconds)[0]
        return os.read(self.child.child_fd, 1 << 16) if ready else b""

    def until(self, marker: bytes) -> float:
        """Seconds from the start until the marker has arrived."""
        while marker not in self.received:
            self.received += (more := self.take(600))
            assert more, marker
        return time.perf_counter() - self.started

    def rest(self, quiet: float = 0.3) -> None:
        while self.take(quiet):
            pass
        self.received = b""

    def latency(
        self, marker: str, presses: int = 100, keys: tuple[bytes, ...] = (RIGHT,)
    ) -> tuple[float, int]:
        """The 95th percentile from a key to the end of its frame, and the largest frame."""
        times, sizes = [], []
        for press in range(1, presses + 1):
            self.rest(0.03)
            self.started = time.perf_counter()
            self.send(keys[press % len(keys)])
            seconds = self.until(marker.format(press, press + 1).encode())
            while more := self.take(0.002):
                self.received += more
                seconds = time.perf_counter() - self.started
            times.append(seconds)
            sizes.append(len(self.received))
        return float(np.quantile(times, 0.95)), max(sizes)


def starts(*command: object, markers: list[bytes], **env: str) -> list[float]:
    with Timed(*command, **env) as terminal:
        return [terminal.until(marker) for marker in markers]


def cpu_ticks(terminal: Timed) -> int:
    return sum(map(int, Path(f"/proc/{terminal.child.pid}/stat").read_text().split()[13:15]))


def main() -> None:
    bare_app, markers = (sys.executable, "-c", BARE), [b"Browse", b"predicted"]
    home = str(scratch() / "returning")
    starts(KNN_TUI, markers=[b"errors"], home=home)
    rounds = [
        starts(*bare_app, markers=[b"count"])
        + starts(KNN_TUI, markers=markers)
        + starts(KNN_TUI, markers=markers[1:], home=home)
        for _ in range(7)
    ]
    bare, frame, verdict, again = np.median(rounds, axis=0)
    caches = [str(scratch() / f"cold{number}") for number in range(5)]
    cold = np.median([starts(KNN_TUI, markers=markers[1:], NUMBA_CACHE_DIR=c) for c in caches])
    print(f"bare app's first frame {bare:.3f} s")
    for name, seconds in (
        ("first frame", frame),
        ("a returning user's first verdict", again),
        ("first verdict on new data", verdict),
        ("on the very first run", cold),
    ):
        print(f"{name:<34} {seconds:6.3f} s  {seconds / bare:5.2f}x bare")

    with Timed(*bare_app) as terminal:
        terminal.until(b"count")
        bare = terminal.latency("count {0}")[0]
    print(f"bare app's key to repaint, 95th percentile {1000 * bare:.1f} ms")
    train, test = mnist()
    small, large = (saved(str(n), jittered(train, n), test) for n in (2000, 60000))
    for name, arguments, ready in (
        ("bundled", [], b"errors"),
        ("2,000 grey", [small], b"errors"),
        ("60,000 grey", [large], b"errors"),
        ("60,000 grey, while searching", ["--train", large], b"searching"),
    ):
        with Timed(KNN_TUI, *arguments) as terminal:
            terminal.until(ready), terminal.until(b"predicted")
            seconds, size = terminal.latency(" {1} of ")
            print(
                f"{name:<34} {1000 * seconds:6.1f} ms {seconds / bare:5.2f}x bare, {size:,} bytes"
            )

    for name, keys in (("plane, moving", (RIGHT, b"\x1b[D")), ("plane, changing k", (b"-", b"+"))):
        with Timed(KNN_TUI, "points") as terminal:
            terminal.until(b"predicted")
            seconds, size = terminal.latency("+", keys=keys)
            print(
                f"{name:<34} {1000 * seconds:6.1f} ms {seconds / bare:5.2f}x bare, {size:,} bytes"
            )

    zipfile.ZipFile(real("cells/logbooks.zip")).extractall(scratch())
    for name, key in (("1,000 cells, moving", b"j"), ("1,000 cells, checking", b"\r")):
        with Timed(KNN_TUI, "--test", scratch() / "test") as terminal:
            terminal.until(b"sure")
            terminal.send(b"\x1b[6~" * 60)  # past those that must be typed
            terminal.rest(1)
            seconds, size = terminal.latency("picture ", keys=(key,))
            print(
                f"{name:<34} {1000 * seconds:6.1f} ms {seconds / bare:5.2f}x bare, {size:,} bytes"
            )

    with Timed(KNN_TUI) as terminal:
        terminal.until(b"errors")
        for _ in range(300):  # three times as fast as a keyboard repeats
            terminal.send(RIGHT)
            terminal.started = time.perf_counter()
            while time.perf_counter() - terminal.started < 0.01:
                terminal.received += terminal.take(0.002)
        print(f"a held key's last frame comes {1000 * terminal.until(b' 301 of '):.0f} ms after it")
        if sys.platform == "linux":
            terminal.rest()
            before, sent = cpu_ticks(terminal), terminal.take(10)
            print(
                f"idle for 10 s: {len(sent)} bytes, {10 * (cpu_ticks(terminal) - before)} ms of CPU"
            )
