"""Counts, shares, times, labels and commands as people read them in the terminal, in messages and on pages."""

import shlex
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from os.path import commonprefix

from driftmon.windows import DAY, HOUR, to_moment

DEFAULT_CONFIG_NAME = "driftmon.yaml"


def counted(count: float, noun: str = "") -> str:
    """Return a count with its noun, as in "1 row" or "1,200 rows"."""
    plural = "s" if noun and count != 1 else ""
    return f"{count:,.0f} {noun}{plural}".strip()


def percent(share: float) -> str:
    """Return a share as a percentage with one decimal. Only nothing reads 0%, and only everything 100%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def points(change: float, margin: float | None = None) -> str:
    """Return a change in share in percentage points, with its margin of error, as in "-17.0 ± 6.3"."""
    text = f"{100 * change:+z.1f}"
    return text if margin is None else f"{text} ± {100 * margin:.1f}"


def clock(instant: float, zone: str = "UTC") -> str:
    """Return an instant to the minute, with its zone."""
    return to_moment(instant, zone).strftime("%Y-%m-%d %H:%M %Z")


def duration(seconds: float) -> str:
    """Return a length of time in its largest whole unit, as in "3 hours"."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= length:
            return counted(seconds // length, unit)
    return counted(int(seconds), "second")


def ago(seconds: float) -> str:
    """Return an age, as in "3 hours ago", or "just now" within a minute."""
    return f"{duration(seconds)} ago" if seconds >= 60 else "just now"


def distinct(labels: Iterable[str], width: int) -> dict[str, str]:
    """Return each label cut to about `width` characters, keeping the part that tells it from the others."""
    whole = {label: " ".join(label.split()) if len(label) > width else label for label in labels}
    ordered = sorted(whole.values())
    shared = dict.fromkeys(ordered, 0)
    for before, after in pairwise(ordered):
        length = len(commonprefix([before, after]))  # noqa: RUF071
        shared[before] = max(shared[before], length)
        shared[after] = length
    short = {label: _cut(text, shared[text], width) for label, text in whole.items()}
    uses = Counter(short.values())
    return {label: text if uses[text] == 1 else label for label, text in short.items()}


def _cut(text: str, shared: int, width: int) -> str:
    """Return text without its end or, if another has the same first `shared` characters, without its middle."""
    if len(text) <= width:
        return text
    if shared < width * 3 // 4:
        return text[: width - 1] + "…"
    head = text[: width // 3].rsplit(" ", 1)[0]
    room = width - width // 3 - 1
    # A little of what is shared leads up to the difference, from the start of a word if there is one.
    resume = min(shared - room // 4, len(text) - room)
    resume = max(resume, text.find(" ", resume, shared))
    return f"{head}…{_cut(text[resume:], 0, room)}"


def command(config: str, *words: str) -> str:
    """Return a driftmon command for a configuration file, quoted so that it can be pasted."""
    options = [] if config in ("", DEFAULT_CONFIG_NAME) else ["-c", config]
    return shlex.join(["driftmon", *words, *options])
