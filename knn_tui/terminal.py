"""What the terminal can show."""

import os
import sys
from functools import cache


@cache
def is_unicode() -> bool:
    """Python itself writes UTF-8 under `LC_ALL=C`, but the terminal has asked for ASCII."""
    encoding = getattr(sys.__stdout__, "encoding", "utf-8")
    return os.environ.get("LC_ALL") not in ("C", "POSIX") and encoding.lower().startswith("utf")


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR")
