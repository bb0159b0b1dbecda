"""Writing for people: sentences, colour and progress. All text passes through here, and stays text."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from rich.console import Console

    from driftmon.deadline import Progress

log = logging.getLogger(__name__)

HOW_TO_REPORT = "To report it, run again with DRIFTMON_TRACEBACK=1."
_STYLES = {logging.CRITICAL: "red", logging.ERROR: "red", logging.WARNING: "yellow"}
# Control characters, and those that break a line or turn its direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Styled(NamedTuple):
    """Text with a Rich style, such as `bold red`."""

    text: str
    style: str = ""


Part = str | Styled


def styled(part: Part) -> Styled:
    """Return the part as it is shown, with whatever a terminal would obey spelt out."""
    text, style = (part, "") if isinstance(part, str) else part
    return Styled(printable(text), style)


def printable(text: str) -> str:
    """Return the text with its control characters as escapes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(*parts: Part) -> None:
    """Print one line on standard output."""
    _write(sys.stdout, parts)


def say_wrapped(sentence: str) -> None:
    """Print a sentence, broken between words on a terminal."""
    for line in wrap(sentence, width() or sys.maxsize):
        say(line)


def wrap(sentence: str, columns: int) -> list[str]:
    """Return a sentence as lines of at most so many columns."""
    from textwrap import wrap

    return wrap(printable(sentence), columns, break_on_hyphens=False, break_long_words=False)


def hint(sentence: str) -> None:
    """Print advice on standard error, where it is seen even if the output is piped away."""
    _remark(logging.INFO, sentence)


def warn(message: str) -> None:
    """Print a warning on standard error."""
    _remark(logging.WARNING, message)


def complain(message: str) -> None:
    """Print an error on standard error."""
    _remark(logging.ERROR, message)


def _remark(level: int, message: str) -> None:
    if _LOG_LINES.all_is_logged:
        log.log(level, "%s", message.strip())
        return
    style = _STYLES.get(level, "dim")
    # A reader that has gone must neither hide the remark nor end a run.
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        for line in message.split("\n"):
            _write(sys.stderr, [Styled(line, style)])


def wants_tracebacks() -> bool:
    """Return whether DRIFTMON_TRACEBACK is set."""
    return bool(os.environ.get("DRIFTMON_TRACEBACK"))


def width() -> int | None:
    """Return the terminal's columns, or None unless standard output is one."""
    return _console(sys.stdout).width if sys.stdout.isatty() else None


def can_draw() -> bool:
    """Return whether standard output can take block characters."""
    return (sys.stdout.encoding or "utf-8").lower().startswith("utf")


@contextmanager
def progress() -> Iterator[Callable[[str], Progress]]:
    """Give a function that makes a bar for a named piece of work. Bars show only on a terminal, and leave no trace."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda name: lambda doing, done, total: None
        return
    from rich import progress as rich

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=_console(sys.stderr),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def add_bar(name: str) -> Progress:
        task = bars.add_task(printable(name), total=None)

        def show(doing: str, done: float, total: float) -> None:
            description = printable(f"{name}: {doing.lower()}")
            finished = 0 < total <= done
            bars.update(task, description=description, completed=done, total=total or None, visible=not finished)

        return show

    with bars:
        yield add_bar


class _LogLines(logging.Handler):
    # Whether standard error is kept for a log that programs read.
    all_is_logged = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and wants_tracebacks():
            _remark(record.levelno, self.format(record))
        elif record.exc_info:
            _remark(record.levelno, f"{record.getMessage()} {HOW_TO_REPORT}")
        else:
            _remark(record.levelno, record.getMessage())


_LOG_LINES = _LogLines()


@contextmanager
def showing_logs() -> Iterator[None]:
    """Show what driftmon logs as bare sentences."""
    own = logging.getLogger("driftmon")
    own.setLevel(logging.INFO)
    own.addHandler(_LOG_LINES)
    try:
        yield
    finally:
        stop_showing_logs()


def stop_showing_logs(*, log_remarks: bool = False) -> None:
    """Make way for another handler which, with `log_remarks`, gets hints and errors too."""
    logging.getLogger("driftmon").removeHandler(_LOG_LINES)
    _LOG_LINES.all_is_logged = log_remarks


def _write(stream: TextIO, parts: Iterable[Part]) -> None:
    shown = [styled(part) for part in parts]
    if not stream.isatty():
        stream.write("".join(part.text for part in shown).rstrip() + "\n")
        return
    from rich.text import Text

    line = Text.assemble(*shown)
    line.rstrip()
    # The terminal wraps long lines itself, so that a path can be copied whole.
    _console(stream).print(line, soft_wrap=True)


@lru_cache(maxsize=2)
def _console(stream: TextIO) -> Console:
    from rich.console import Console

    return Console(file=stream)
