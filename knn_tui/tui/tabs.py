"""The views, by name. Each is imported when its tab is first shown."""

from pkgutil import resolve_name
from typing import Any

VIEWS = {
    "step": "one classification at a time",
    "browse": "the samples, and what an audit finds in them",
    "errors": "which classes are taken for which",
    "tune": "the error for every k and metric",
    "classes": "how spread out and how far apart the classes are",
    "draw": "sketch a digit and watch the verdict",
    "lab": "blur, noise, restoration and compression",
    "map": "the samples as points, with decision regions",
    "page": "a picture beside its text, to check, correct and learn from",
}
# What a view needs, for those that are hidden without it.
NEEDS = {
    "errors": "test samples that are labelled with classes",
    "classes": "labels that are classes, not amounts",
    "draw": "pictures of things on a plain ground, such as writing",
    "lab": "samples that are compared as pictures",
    "page": "a picture of a number or a page: o opens one as a test set",
}


def view_class(name: str) -> Any:
    return resolve_name(f"knn_tui.tui.views.{name}:{name.title()}View")
