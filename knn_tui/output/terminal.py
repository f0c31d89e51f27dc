"""What the terminal can show."""

import os
import sys
from functools import cache


@cache
def output_encoding() -> str:
    """Python itself writes UTF-8 under `LC_ALL=C`, but the terminal has asked for ASCII."""
    plain = os.environ.get("LC_ALL") in ("C", "POSIX")
    return "ascii" if plain else getattr(sys.__stdout__, "encoding", "utf-8")


def is_unicode() -> bool:
    return output_encoding().lower().startswith("utf")


def has_colour() -> bool:
    return not os.environ.get("NO_COLOR")


def has_many_colours() -> bool:
    """256 or more. SSH forwards TERM, but not COLORTERM."""
    told = os.environ.get("COLORTERM") or os.environ.get("TERM", "")
    many = any(word in told for word in ("256", "truecolor", "24bit", "kitty", "direct"))
    return has_colour() and is_unicode() and (many or sys.platform == "win32")
