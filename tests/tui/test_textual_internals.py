"""The private names of Textual that the app relies on are still there, and still used."""

import inspect
import sys

import pytest
from textual import _xterm_parser

from knn_tui.tui import textual_internals


def test_the_parser_reads_the_table_of_sequences_that_we_edit():
    assert _xterm_parser.ANSI_SEQUENCES_KEYS is textual_internals.ANSI_SEQUENCES_KEYS


def test_a_footer_key_takes_the_arguments_that_we_give():
    names = list(inspect.signature(textual_internals.FooterKey).parameters)
    assert names[:4] == ["key", "key_display", "description", "action"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has a driver of its own")
def test_the_driver_makes_its_decoder_by_the_name_that_we_replace():
    from textual.drivers import linux_driver

    assert 'getincrementaldecoder("utf-8")' in inspect.getsource(linux_driver)
