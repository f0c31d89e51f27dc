"""A nearest-neighbour workbench for handwritten digits. docs/python.md describes this API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knn_tui.api.estimator import KNNClassifier
    from knn_tui.api.functions import audit, classify, evaluate, explore, load
    from knn_tui.core.errors import KnnError

__version__ = "0.3.0"
__all__ = ["KNNClassifier", "KnnError", "audit", "classify", "evaluate", "explore", "load"]

_HOMES = {"KNNClassifier": "api.estimator", "KnnError": "core.errors"}


def __getattr__(name: str) -> Any:
    """The app's first frame must not wait for NumPy, nor `load` for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api.functions')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
