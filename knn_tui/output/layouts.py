"""How the data was understood, with a few samples to check that by eye."""

from knn_tui.core.dataset import Dataset, abbreviated, counted
from knn_tui.output import pictures
from knn_tui.output.pictures import Image, Look, Size
from knn_tui.output.text import (
    Block,
    abridged,
    beside,
    fitted,
    gap,
    headings,
    say,
    table,
    wrapped,
)
from knn_tui.reading.labels import examples
from knn_tui.reading.record import Loaded, SetLayout

THUMBNAIL = Size(12, 6)
_TOPIC = 13  # cells


def description(loaded: Loaded, width: int, look: Look) -> Block:
    lines: Block = []
    for name, read in loaded.sets.items():
        data, title = read.data, "training set" if name == "train" else "test set"
        classes = counted(len(data.classes), "class") if data.classes else "no labels"
        lines.append(
            say(title, "title")
            + say(f"  {(data if data.embedded else read.unfitted).describe()}, {classes}")
        )
        for layout in read.layouts:
            lines += _decisions(layout, width)
        if data.classes:
            sizes = zip(data.classes, data.members, strict=True)
            listed = abbreviated([f"{label} ({len(rows):,})" for label, rows in sizes], 30)
            lines += _entry("classes", wrapped(listed, width - _TOPIC))
        lines += [[], *(gap(2) + line for line in some_samples(data, width - 2, look)), []]
    held_out, folds = loaded.presentation.held_out, loaded.presentation.folds
    if held_out is not None:
        lines.append(say(f"{len(held_out):,} of these are held out as the test set.", "dim"))
    elif folds is not None:
        lines.append(say(f"Each of {folds.max() + 1} folds is classified by the others.", "dim"))
    elif "test" not in loaded.sets:
        lines.append(say("With no test set, each sample is classified by all the others.", "dim"))
    return lines + [line for text in loaded.remarks for line in wrapped(text, width, "warn")]


def _decisions(layout: SetLayout, width: int) -> Block:
    lines = _entry("from", wrapped(layout.place, width - _TOPIC))
    for topic, each in layout.decisions():
        why = each.why
        value = wrapped(each.value, width - _TOPIC, "warn" if each.notable else "strong")
        if len(value) == 1 and len(each.value) + len(why) + 2 <= width - _TOPIC:
            lines += _entry(topic, [value[0] + say(f", {why}", "dim")])
        else:
            lines += _entry(topic, value + wrapped(why, width - _TOPIC, "dim"))
    return lines


def _entry(topic: str, lines: Block) -> Block:
    return [
        say(f"  {'' if at else topic}".ljust(_TOPIC + 1)[: _TOPIC + 1], "accent") + line
        for at, line in enumerate(lines)
    ]


def some_samples(data: Dataset, width: int, look: Look) -> Block:
    """Each with its label: pictures in a row, or the first values of a few rows."""
    if not data.has_pictures:
        some, count = examples(data, 4), min(data.features.shape[1], max(1, (width - 16) // 14))
        heads = data.columns[:count] or [f"feature {n + 1}" for n in range(count)]
        rows = [
            [say(label or "no label", "strong"), *map(say, pictures.value_texts(some, row)[:count])]
            for row, label in enumerate(some.labels)
        ]
        return table([headings("label", *(abridged(h, 12) for h in heads)), *rows], "<>", widest=14)
    some = examples(data, max(1, (width + 1) // (THUMBNAIL.columns + 1)))
    cards = [
        [
            *(
                fitted(line, THUMBNAIL.columns, "centre")
                for line in pictures.drawn(Image.of(some, row, data), look, THUMBNAIL)
            ),
            fitted(say(abridged(label or "no label", 12), "strong"), THUMBNAIL.columns, "centre"),
        ]
        for row, label in enumerate(some.labels)
    ]
    return beside(*cards)
