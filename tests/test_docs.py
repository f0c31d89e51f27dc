"""Every `knn-tui` command in the docs runs as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from knn_tui.cli.options import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINES = {
    line
    for page in PAGES
    for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    for line in block.splitlines()
    if line.startswith("knn-tui")
}


@pytest.mark.parametrize("line", sorted(LINES))
def test_command(line, knn, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "images", tmp_path / "images")
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split(line, comments=True)[1:]
    ran = knn(*arguments)
    if arguments and arguments[0] in COMMANDS:
        assert ran.code == 0, ran.err
    else:  # the app: its options and paths were accepted
        assert ran.refused("needs a terminal", code=2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
