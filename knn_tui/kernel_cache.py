"""Compiled kernels on disk. Numba's own cache notices changes only in a kernel's own file, and a
damaged entry ends the program. Here any such trouble costs only the time to compile again.
"""

import pickle
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from knn_tui.drafts import draft_for
from knn_tui.fingerprint import source_digest

_DIGEST_BYTES = 32


@cache
def _build() -> bytes:
    """A digest of all that a kernel can depend on: our source, and the compiler."""
    versions = f"{numba.__version__} {llvmlite.__version__} {np.__version__}"
    return source_digest() + versions.encode()


class _Entries:
    """A file for each signature and processor, sealed with a digest of its content and build."""

    def __init__(self, folder: str, name: str) -> None:
        self._stem = Path(folder, name)

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        digest = sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return Path(f"{self._stem}.{digest}.nbc")

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return pickle.loads(content) if seal == sha256(_build() + content).digest() else None

    def save(self, key: Any, data: Any) -> None:
        content = dumps(data)
        with draft_for(self._path(key)) as draft:
            draft.write_bytes(sha256(_build() + content).digest() + content)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Beside the code, or in the user's cache folder if that is read-only."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)
