"""Ends a process that has read cameras.

A silent camera holds its thread inside FFmpeg until the read times out, and FFmpeg calls back into
Python meanwhile. If the interpreter has been torn down by then, the process crashes.
"""

import atexit
import os
import sys
import threading
from typing import NoReturn


def exit_without_teardown(status: int) -> NoReturn:
    """As `sys.exit`, it waits for thread pools, runs exit handlers and flushes the output.

    It collects no objects, so files and databases must have been closed.
    """
    # These have no public names.
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            status = status or 1
    os._exit(status)
