"""A cache for worker threads: each value is computed once, by whoever asks first."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Lock, RLock
from typing import Any
from weakref import WeakValueDictionary

from knn_tui.core.progress import report


class Cache:
    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Any] = {}
        self._locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._guard = Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return self.renew(key, lambda known: compute() if known is None else known)

    def put(self, key: Hashable, value: object) -> None:
        self.renew(key, lambda _: value)

    def renew[T](self, key: Hashable, compute: Callable[[Any], T]) -> T:
        """Replace the value, given the one that is known or None. The least used are forgotten."""
        with self._turn(key):
            value = compute(self._values.get(key))
            with self._guard:
                self._values.pop(key, None)
                self._values[key] = value
                if len(self._values) > self._size:
                    del self._values[next(iter(self._values))]
        return value

    @contextmanager
    def _turn(self, key: Hashable) -> Iterator[None]:
        with self._guard:
            lock = self._locks.setdefault(key, RLock())
        while not lock.acquire(timeout=0.1):
            report("")
        try:
            yield
        finally:
            lock.release()
