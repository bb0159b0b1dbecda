"""The `driftmon` command as a process: a cheap start, streams that take any text, and a cheap end."""

import contextlib
import gc
import io
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Run the command line of this process, and exit with its status."""
    # Imports make hundreds of thousands of lasting objects, which the collector would otherwise scan again and again.
    gc.set_threshold(1_000_000)
    # NumPy and SciPy would each start a thread a core, to spin while our own threads have work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="backslashreplace")
    try:
        from driftmon.cli.app import invoke

        status = invoke(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    for stream in streams:
        with contextlib.suppress(OSError):
            stream.flush()
    # Commands close what they open. An orderly exit would only unload modules, and wait for any abandoned run.
    os._exit(status)
