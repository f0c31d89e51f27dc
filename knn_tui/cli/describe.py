"""`knn-tui describe`"""

import shutil
from argparse import Namespace
from dataclasses import replace
from typing import Any

from knn_tui.cli.options import source_of
from knn_tui.cli.output import print_csv, print_json, print_lines, progress_bar
from knn_tui.output.cards import printed_look
from knn_tui.output.layouts import description
from knn_tui.output.results import identity
from knn_tui.reading.labels import examples
from knn_tui.reading.loading import load
from knn_tui.reading.record import Loaded
from knn_tui.reading.schema import Schema


def run(options: Namespace) -> None:
    with progress_bar():
        loaded = load(replace(source_of(options), sampled=True), need_labels=False)
    if options.format == "text":
        print_lines(description(loaded, shutil.get_terminal_size().columns, printed_look()))
    elif options.format == "json":
        print_json({name: _entry(loaded, name) for name in loaded.sets} | {"notes": loaded.notes})
    else:
        rows = (
            (name, layout.place, topic, each.value, each.reason, each.option)
            for name, layout in loaded.layouts
            for topic, each in layout.decisions()
        )
        print_csv(("set", "place", "topic", "value", "reason", "option"), rows)


def _entry(loaded: Loaded, name: str) -> dict[str, Any]:
    data, some = loaded.sets[name].unfitted, examples(loaded.sets[name].data)
    return {
        "samples": len(data),
        "kind": "pictures" if data.has_pictures else "features",
        "shape": list((data.features if data.pictures is None else data.pictures).shape[1:]),
        "classes": {
            label: len(rows) for label, rows in zip(data.classes, data.members, strict=True)
        },
        "layout": [
            {
                "place": layout.place,
                "topic": topic,
                "value": each.value,
                "reason": each.reason,
                "option": each.option or None,
            }
            for layout in loaded.sets[name].layouts
            for topic, each in layout.decisions()
        ],
        "columns": _columns(loaded.sets[name].schema),
        "examples": [identity(some, row) for row in range(len(some))],
    }


def _columns(schema: Schema | None) -> list[dict[str, Any]]:
    if schema is None:
        return []
    roles = enumerate(zip(schema.roles, schema.reasons, strict=True))
    return [
        {"name": schema.table.title(column), "role": role, "reason": reason or None}
        for column, (role, reason) in roles
    ]
