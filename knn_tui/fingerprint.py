"""What tells one build of knn-tui from another, so that nothing cached outlives its code."""

from functools import cache
from hashlib import sha256
from pathlib import Path

_FRONT_ENDS = {"api", "cli", "render", "report", "tui"}  # no kernel or search can import these


@cache
def source_digest() -> bytes:
    package, digest = Path(__file__).parent, sha256()
    folders = (each for each in sorted(package.iterdir()) if each.name not in _FRONT_ENDS)
    for folder in (package, *folders):
        for path in sorted(folder.glob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()
