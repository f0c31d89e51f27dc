"""A report's blocks, and writing them as HTML or Markdown. Whatever a user named stays text."""

import base64
import html
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from knn_tui.core.atomic import refuse_existing
from knn_tui.core.errors import UsageError
from knn_tui.files.writers import write_file, write_files
from knn_tui.output.report.figures import rendered
from knn_tui.output.text import inert


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str
    is_code: bool = False


class Thumbnail(NamedTuple):
    png: bytes
    captions: Sequence[str]


class Photo(NamedTuple):
    jpeg: bytes
    caption: str


class Table(NamedTuple):
    heads: Sequence[str]
    rows: Sequence[Sequence[str | Thumbnail | Photo]]
    keeps_lines: bool = False  # whether a new line in a cell is meant as one


class Chart(NamedTuple):
    name: str
    figure: Any


Block = Heading | Paragraph | Table | Chart


def check_target(target: Path) -> None:
    if target.suffix.lower() not in (".html", ".htm", ".md"):
        raise UsageError(f"{target}: a report's name must end in .html or .md")
    refuse_existing(target)
    if _is_markdown(target):
        refuse_existing(_folder_of(target))


def write(blocks: list[Block], target: Path, marked: bool = False) -> None:
    """A `marked` folder of figures is passed over when the data around it is read."""
    if _is_markdown(target):
        pictures: dict[str, bytes] = {}
        text = "\n\n".join(_markdown(block, _folder_of(target).name, pictures) for block in blocks)
        write_files(pictures, _folder_of(target), marked)
    else:
        text = "\n".join(_page(blocks))
    write_file(f"{text}\n".encode(), target)


def _is_markdown(target: Path) -> bool:
    return target.suffix.lower() == ".md"


def _folder_of(target: Path) -> Path:
    return target.with_name(f"{target.stem}-figures")


def _page(blocks: list[Block]) -> Iterator[str]:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f'<title>{_escaped(str(blocks[0][0]))}</title>\n<link rel="icon" href="data:,">'
    yield f"<style>\n{style}</style>\n<main>"
    yield from map(_html, blocks)
    yield "</main>\n</html>"


def _escaped(text: str) -> str:
    return html.escape(inert(text))


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _html(block: Block) -> str:
    def cell(content: str | Thumbnail | Photo) -> str:
        if isinstance(content, str):
            return f"<td>{'<br>'.join(map(_escaped, _lines_of(content, block)))}</td>"
        if isinstance(content, Photo):
            picture = f'<img alt="" src="{_embedded(content.jpeg, "jpeg")}">'
            return f'<td class="photo">{picture}<br>{_escaped(content.caption)}</td>'
        captions = "".join(f"<br>{_escaped(caption)}" for caption in content.captions)
        return (
            f'<td class="sample"><img alt="" src="{_embedded(content.png, "png")}">{captions}</td>'
        )

    match block:
        case Heading(text, level):
            return f"<h{level}>{_escaped(text)}</h{level}>"
        case Paragraph(text, is_code):
            return f"<pre>{_escaped(text)}</pre>" if is_code else f"<p>{_escaped(text)}</p>"
        case Table(heads, rows):
            head = "".join(f"<th>{_escaped(each)}</th>" for each in heads)
            body = "\n".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
            return f'<div class="table"><table>\n<tr>{head}</tr>\n{body}\n</table></div>'
        case Chart(name, figure):
            svg, png = rendered(figure, "svg"), rendered(figure, "png")
            links = " or ".join(
                f'<a download="{name}.{form}" href="{_embedded(content, kind)}">{form.upper()}</a>'
                for form, kind, content in (("svg", "svg+xml", svg), ("png", "png", png))
            )
            inline = svg[svg.index(b"<svg") :].decode()
            key = _escaped(figure.get_label())
            return f"<figure>{inline}<figcaption>{key} Save as {links}</figcaption></figure>"


def _markdown(block: Block, folder: str, pictures: dict[str, bytes]) -> str:
    def linked(name: str, content: bytes) -> str:
        pictures[name] = content
        return quote(f"{folder}/{name}")

    def cell(content: str | Thumbnail | Photo) -> str:
        if isinstance(content, str):
            return "<br>".join(map(_plain, _lines_of(content, block)))
        if isinstance(content, Photo):
            link = linked(f"photo-{len(pictures)}.jpg", content.jpeg)
            return f"![]({link})<br>{_plain(content.caption)}"
        picture = f"![]({linked(f'sample-{len(pictures)}.png', content.png)})"
        return "<br>".join([picture, *map(_plain, content.captions)])

    match block:
        case Heading(text, level):
            return f"{'#' * level} {_plain(text)}"
        case Paragraph(text, is_code):
            return f"    {inert(text)}" if is_code else _plain(text)
        case Table(heads, rows):
            lines = [map(_plain, heads), ["---"] * len(heads), *(map(cell, row) for row in rows)]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Chart(name, figure):
            svg, png = (linked(f"{name}.{form}", rendered(figure, form)) for form in ("svg", "png"))
            return f"[![{name}]({png})]({svg})\n\n{_plain(figure.get_label())}".strip()


def _plain(text: str) -> str:
    """Markdown that shows just this text."""
    text = html.escape(inert(text), quote=False).strip()
    text = re.sub(r"[\\`*_\[\]|#~$!]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", text)
    text = re.sub(r"^(\d*)([-+=.)])(?=[-=\s]|$)", r"\1\\\2", text)  # it would start a list
    return re.sub(r"(?<=\S)@", "<span>@</span>", text)  # an address is linked even if it is escaped


def _lines_of(text: str, block: Block) -> list[str]:
    return text.split("\n") if isinstance(block, Table) and block.keeps_lines else [text]
