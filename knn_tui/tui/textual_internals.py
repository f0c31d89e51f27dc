"""Every private name of Textual that the app touches. A test fails when one of them goes."""

import string
from collections.abc import Callable
from typing import Any

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.widgets._footer import FooterKey

__all__ = ["FooterKey", "decode_input_with", "forget_alt_keys", "write_to_terminal"]


def forget_alt_keys() -> None:
    """Make Esc and a letter or digit soon after it two keys, and never a symbol such as ™.

    They arrive just as Alt with that key does, and the app binds nothing to Alt.
    """
    sequences: Any = ANSI_SEQUENCES_KEYS
    for character in string.ascii_letters + string.digits:
        sequences.pop(f"\x1b{character}", None)


def decode_input_with(new_decoder: Callable[[], Any]) -> None:
    """Replace the strict UTF-8 decoder of the driver for Linux and macOS, which has no hook."""
    from textual.drivers import linux_driver

    driver: Any = linux_driver
    driver.getincrementaldecoder = lambda _encoding: new_decoder


def write_to_terminal(app: Any, text: str) -> None:
    """In turn with what Textual itself writes."""
    app._driver.write(text)
