"""What the app remembers between runs: the user's place in each data set, recent paths, the theme.

It is a convenience. Whatever goes wrong with it, the app just starts afresh.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from knn_tui.core.atomic import cache_folder, drafted
from knn_tui.core.settings import Source

MOST_PLACES, MOST_RECENT = 50, 8


def recall(source: Source) -> dict[str, Any]:
    place = _read("places", dict).get(_key(source))
    return place if isinstance(place, dict) else {}


def recent_paths() -> list[str]:
    return [path for path in _read("recent", list) if isinstance(path, str)]


def theme() -> str:
    return _read("theme", str)


def remember(source: Source, place: dict[str, Any], theme: str) -> None:
    if source.main_path and not source.paths:  # a Python caller's arrays never come back
        return
    places = {key: each for key, each in _read("places", dict).items() if key != _key(source)}
    kept = [*places.items(), (_key(source), place)][-MOST_PLACES:]
    named = list(map(_full, source.paths))
    recent = list(dict.fromkeys([*named, *recent_paths()]))[:MOST_RECENT]
    with suppress(OSError), drafted(_path(), overwrite=True) as draft:
        draft.write_text(
            json.dumps({"places": dict(kept), "recent": recent, "theme": theme}), "ascii"
        )


def _path() -> Path:
    return cache_folder() / "remembered.json"


def _read(field: str, kind: type) -> Any:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if isinstance(stored := json.loads(_path().read_bytes())[field], kind):
            return stored
    return kind()


def _full(name: str) -> str:
    path = Path(name).expanduser()
    return str(path.resolve()) if path.exists() else name


def _key(source: Source) -> str:
    return "\n".join(
        _full(str(name)) if name else "" for name in (source.data, source.train, *source.test)
    )
