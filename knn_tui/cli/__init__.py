"""The command line: `knn-tui [DATA]` opens the app, and each command has a module."""

import errno
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from knn_tui.cli.options import COMMANDS, parser_for
from knn_tui.core import process
from knn_tui.core.errors import KnnError


def main() -> None:
    process.is_ours = True
    # The searches bring their own threads, and a BLAS that adds more only slows them.
    for library in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(library, "1")
    gc.set_threshold(250_000)  # collecting during imports is a tenth of the start-up
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleaned up
    warnings.filterwarnings("ignore", module=r"PIL\.")  # on odd metadata and on large pictures
    code = run(sys.argv[1:])
    with suppress(OSError):  # the reader may have gone
        sys.stdout.flush()
    # Leave at once: a worker may be in the middle of a kernel, and nothing is unsaved.
    os._exit(code)


def run(arguments: Sequence[str]) -> int:
    command = arguments[0] if arguments and arguments[0] in COMMANDS else None
    try:
        options = parser_for(command).parse_intermixed_args(arguments[1:] if command else arguments)
        import_module(f"knn_tui.cli.{command or 'app'}").run(options)
        sys.stdout.flush()
    except KnnError as error:
        return _fail(str(error), error.exit_code)
    except MemoryError:
        return _fail("there is not enough memory for this data", 1)
    except OSError as error:  # files are blamed where they are read, so this is the output
        if error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL):
            return 0  # the reader has gone
        return _fail(f"cannot write the results: {error.strerror}", 1)
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str, code: int) -> int:
    from knn_tui.cli.output import note

    note(f"error: {message}")
    return code
