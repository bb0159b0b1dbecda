"""The `driftmon` command as a process: a cheap start, streams that take any text, and a cheap end."""

import codecs
import contextlib
import gc
import io
import os
import sys
from typing import NoReturn

_PLAIN_SIGNS = {"≥": ">=", "≤": "<=", "−": "-", "–": "-", "×": "x", "…": "...", "‖": "||"}


def main() -> NoReturn:
    # Imports make hundreds of thousands of lasting objects, which the collector would otherwise scan again and again.
    gc.set_threshold(300_000)
    # NumPy and SciPy would each start a thread a core, to spin while our own threads have work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    codecs.register_error("plain_signs", _plain_signs)
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="plain_signs")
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


def _plain_signs(error: UnicodeError) -> tuple[str, int]:
    """Spells what a console's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    return _PLAIN_SIGNS.get(sign, ascii(sign)[1:-1]), error.start + 1
