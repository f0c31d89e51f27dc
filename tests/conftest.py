import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from knn_tui import cli

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("KNN_TUI_EXAMPLES", "40")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's edits, downloads or terminal preferences."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("data", "cache"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(home / kind))
        monkeypatch.setattr(f"platformdirs.user_{kind}_path", lambda app, k=kind: home / k / app)
    for name in ("NO_COLOR", "LC_ALL", "COLORTERM", "TEXTUAL_THEME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm-256color")
    return home


@pytest.fixture(scope="session")
def real():
    """The folder of real data sets."""
    if not os.environ.get("KNN_TUI_TEST_DATA"):
        pytest.skip("KNN_TUI_TEST_DATA does not name the real data sets (docs/measurements.md)")
    return Path(os.environ["KNN_TUI_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def book(real):
    return real / "book" / "digits.zip"


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, *words, code=1):
        """One line on stderr that holds all the words, and nothing on stdout."""
        line = self.err.splitlines()[-1] if self.err else ""
        assert (self.code, self.out) == (code, ""), self.err
        assert line.startswith("error: ") and all(word in line for word in words), self.err
        return True


@pytest.fixture(scope="session")
def knn():
    """Run the command line in this process."""

    def run(*arguments):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            try:
                code = cli.run([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        out.flush()
        return Ran(code, out.buffer.getvalue().decode(), err.getvalue())

    return run
