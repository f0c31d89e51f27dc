"""Every private name of Numba that we touch, most of them to keep compiled kernels on disk.

Numba's own cache notices changes only in a kernel's own file, and a damaged entry ends the
program. Here any such trouble costs only the time to compile again.
"""

import pickle
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from knn_tui.core.atomic import drafted
from knn_tui.core.process import source_digest

LEAN_OPTIONS = {"no_cfunc_wrapper": True, "_nrt": False}  # no C wrapper, no reference counting
_DIGEST_BYTES = 32
_BLAS = "scipy.linalg.cython_blas"


def skip_probing_for_blas() -> None:
    """Numba looks for BLAS as it starts, which imports much of SciPy. No kernel needs it."""
    if _BLAS in sys.modules:
        return
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]


def cache_on_disk(compiled: Any) -> None:
    """Keep a jitted function's code for the next run, if there is anywhere to write it."""
    with suppress(RuntimeError):
        compiled._cache = KernelCache(compiled.py_func)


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
        with drafted(self._path(key), overwrite=True) as draft:
            draft.write_bytes(sha256(_build() + content).digest() + content)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Beside the code, or in the user's cache folder if that is read-only."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)
