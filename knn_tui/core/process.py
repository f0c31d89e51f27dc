"""Facts about this process: whose it is, and which build of knn-tui it runs."""

from functools import cache
from hashlib import sha256
from pathlib import Path

# True in our own command. In a caller's program, no global state may be changed.
is_ours = False


@cache
def source_digest() -> bytes:
    """A digest of the code that kernels and searches run, so that no cache outlives it."""
    package, digest = Path(__file__).parents[1], sha256()
    for folder in ("core", "search"):
        for path in sorted((package / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()
