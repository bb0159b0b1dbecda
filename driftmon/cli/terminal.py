"""Writing for people: sentences, colour and progress. All text passes through here, and stays text."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from rich.console import Console

    from driftmon.deadline import Progress

# Control characters, and those that break a line or turn its direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Styled(NamedTuple):
    text: str
    style: str = ""


Part = str | Styled


def styled(part: Part) -> Styled:
    """The part as it is shown, with whatever a terminal would obey spelt out."""
    text, style = (part, "") if isinstance(part, str) else part
    return Styled(printable(text), style)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(*parts: Part) -> None:
    """One line on standard output."""
    _write(sys.stdout, parts)


def say_wrapped(sentence: str) -> None:
    """On a terminal, broken between words."""
    for line in wrap(sentence, width() or sys.maxsize):
        say(line)


def wrap(sentence: str, columns: int) -> list[str]:
    from textwrap import wrap

    return wrap(printable(sentence), columns, break_on_hyphens=False, break_long_words=False)


def hint(sentence: str) -> None:
    """Advice goes to standard error, where it is seen even if the output is piped away."""
    sys.stdout.flush()
    complain(sentence, "dim")


def complain(message: str, style: str = "red") -> None:
    for line in message.split("\n"):
        _write(sys.stderr, [Styled(line, style)])


def width() -> int | None:
    """None unless standard output is a terminal."""
    return _console(sys.stdout).width if sys.stdout.isatty() else None


def can_draw() -> bool:
    return (sys.stdout.encoding or "utf-8").lower().startswith("utf")


@contextmanager
def progress() -> Iterator[Callable[[str], Progress]]:
    """Gives a function that makes a bar for a named piece of work. Bars show only on a terminal, and leave no trace."""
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
            description, finished = printable(f"{name}: {doing.lower()}"), 0 < total <= done
            bars.update(task, description=description, completed=done, total=total or None, visible=not finished)

        return show

    with bars:
        yield add_bar


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "dim")


_LOG_LINES = _LogLines()


@contextmanager
def showing_logs() -> Iterator[None]:
    """Shows what driftmon logs as bare sentences."""
    log = logging.getLogger("driftmon")
    log.setLevel(logging.INFO)
    log.addHandler(_LOG_LINES)
    try:
        yield
    finally:
        stop_showing_logs()


def stop_showing_logs() -> None:
    logging.getLogger("driftmon").removeHandler(_LOG_LINES)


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
