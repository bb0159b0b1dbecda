"""The log: a line a record on standard error, for people or as JSON."""

import json
import logging
import sys
from datetime import UTC, datetime


def set_up(json: bool, level: int | str = logging.INFO) -> None:
    """Send the log to standard error.

    `level` is driftmon's own. Libraries say no more than warnings, since their debugging shows URLs and rows.
    """
    handler = _ToStandardError()
    handler.setFormatter(_Json() if json else _Readable())
    own = logging.getLogger("driftmon")
    root = logging.getLogger()
    own.setLevel(level.upper() if isinstance(level, str) else level)
    root.setLevel(max(own.level, logging.WARNING))
    root.handlers = [*(each for each in root.handlers if not isinstance(each, _ToStandardError)), handler]
    logging.captureWarnings(True)


class _ToStandardError(logging.Handler):
    """Writes to whatever `sys.stderr` now is, because a progress bar swaps it for one that prints above the bar."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)


class _Readable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{_time(record)} {record.levelname:<7} {record.getMessage()}"]
        if record.exc_info:
            lines += [f"    | {line}" for line in self.formatException(record.exc_info).splitlines()]
        return "\n".join(map(_escaped, lines))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": _time(record), "level": record.levelname.lower(), "logger": record.name}
        entry["message"] = record.getMessage()
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _escaped(line: str) -> str:
    """Spell out control characters: labels reach the log, and must neither begin a line nor steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
