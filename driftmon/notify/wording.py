"""A message in words for people: what moved first, and short however much did."""

import re
import sys
from collections.abc import Sequence

from driftmon.alerts.alert import DRIFT, FAILING, STALE, TEST, Message, Notice, monitor_link
from driftmon.results import ALL_ROWS_LABEL

_MOST_NOTICES = 4
_MOST_NAMES = 3
_TROUBLES = {FAILING: "runs fail", STALE: "data is stale", TEST: "this is a test"}
# Mentions and links that chat services find even in plain text, such as @everyone and [words](address).
_MARKUP = re.compile(r"(?<!\w)@(?=[\w&])|@(?=everyone|here)|<(?=users/)|\](?=\()")


def word(message: Message, room: int = sys.maxsize) -> tuple[str, str]:
    """The title and the body, which spells out fewer changes where both must fit in so many characters."""
    notices = sorted(message.notices, key=_urgency)
    fired = [notice for notice in notices if notice.firing]
    # An alert that fires again under another severity or other labels has not recovered.
    going_on = {_subject(notice) for notice in fired}
    resolved = [notice for notice in notices if _subject(notice) not in going_on]
    title = _plain(_title(message, fired, resolved), 200)
    bodies = [_body(message, fired, resolved, most) for most in range(_MOST_NOTICES, 0, -1)]
    return title, next((body for body in bodies if len(f"{title}\r\n{body}") <= room), bodies[-1])


def _body(message: Message, fired: Sequence[Notice], resolved: Sequence[Notice], most: int) -> str:
    told = [*fired, *resolved]
    paragraphs = [_paragraph(notice) for notice in told[:most]]
    if len(told) > most:
        counts = f"In all, {len(fired)} fired and {len(resolved)} resolved."
        paragraphs.append(f"{counts}\n{monitor_link(message.base_url, message.monitor)}")
    return "\n\n".join(paragraphs)


def _title(message: Message, fired: Sequence[Notice], resolved: Sequence[Notice]) -> str:
    if fired:
        return f"{'[critical] ' if fired[0].critical else ''}{message.monitor}: {_troubles(fired)}"
    state = f"partly resolved, {len(message.firing)} still firing" if message.firing else "resolved"
    return f"[{state}] {message.monitor}: {_troubles(resolved)}"


def _troubles(notices: Sequence[Notice]) -> str:
    names = {notice.labels["alertname"] for notice in notices}
    features = list(dict.fromkeys(each.labels["feature"] for each in notices if each.labels["alertname"] == DRIFT))
    more = f" and {len(features) - _MOST_NAMES} more" if len(features) > _MOST_NAMES else ""
    drift = [f"drift in {', '.join(_plain(name, 40) for name in features[:_MOST_NAMES])}{more}"] if features else []
    return "; ".join(drift + [words for name, words in _TROUBLES.items() if name in names])


def _paragraph(notice: Notice) -> str:
    notes = notice.annotations
    if not notice.firing:
        lines = [f"Resolved: {notes['reason']}", f"It was: {notes['summary']}"]
    elif "score" in notes:
        score = f"{notes['measure']} {notes['score']} against a threshold of {notes['threshold']}"
        lines = [notes["summary"], f"{score}, in {notes['window']}"]
    else:
        lines = [notes["summary"]]
    return "\n".join([*(_plain(line, 300) for line in lines), notes["link"]])


def _subject(notice: Notice) -> tuple[str | None, ...]:
    return tuple(notice.labels.get(name) for name in ("alertname", "feature", "segment"))


def _urgency(notice: Notice) -> tuple[bool, bool, float]:
    """Critical first, then all rows before their segments, which mostly repeat them, then the highest score."""
    in_segment = notice.labels.get("segment", ALL_ROWS_LABEL) != ALL_ROWS_LABEL
    return not notice.critical, in_segment, -float(notice.annotations.get("score", "inf"))


def _plain(text: str, limit: int) -> str:
    """One line that mentions nobody: a space of no width breaks the markup, and shows as nothing."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text.replace("\u200b", "")).split())
    return _MARKUP.sub("\\g<0>\u200b", line if len(line) <= limit else line[: limit - 1] + "…")
