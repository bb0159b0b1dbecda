"""Running monitors: for as long as the process lives, or once."""

from collections.abc import Sequence
from pathlib import Path


def serve(config_path: Path, monitors: Sequence[str] = ()) -> None:
    """Run the named monitors, or all, until SIGTERM or Ctrl-C. It must be called on the main thread."""
    # Imported late, so that `run --once` does not pay for a scheduler and a web server.
    from driftmon.daemon.process import run_until_signalled

    run_until_signalled(config_path, monitors)
