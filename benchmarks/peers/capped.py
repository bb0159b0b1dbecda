"""Runs a module in this process, and ends it at a cap: python -m peers.capped SECONDS MEGABYTES MODULE [ARGUMENTS]"""

import os
import resource
import runpy
import sys
import threading
import time
from pathlib import Path

# The file that says which cap was reached.
STOPPED = "stopped.txt"


def watch(seconds, megabytes):
    """A limit on address space would not do, since these libraries reserve far more than they touch."""
    deadline = time.monotonic() + seconds
    most = megabytes * (2**20 if sys.platform == "darwin" else 2**10)
    while (in_time := time.monotonic() < deadline) and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < most:
        time.sleep(0.1)
    Path(STOPPED).write_text(f"{megabytes:,g} MB" if in_time else f"{seconds:,g} s", encoding="utf-8")
    os._exit(0)


if __name__ == "__main__":
    _, seconds, megabytes, *sys.argv = sys.argv
    threading.Thread(target=watch, args=(float(seconds), float(megabytes)), daemon=True).start()
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
