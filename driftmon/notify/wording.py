"""A message in words for people: what moved first, and short however much did."""

import math
import re
import sys
from collections.abc import Sequence

from driftmon.alerts.alert import Alert, AlertKind, Message, monitor_link
from driftmon.results import ALL_ROWS_LABEL

_MOST_ALERTS = 4
_MOST_NAMES = 3
# Mentions and links that chat services find even in plain text, such as @everyone and [words](address).
_MARKUP = re.compile(r"(?<!\w)@(?=[\w&])|@(?=everyone|here)|<(?=users/)|\](?=\()")


def format_message(message: Message, room: int = sys.maxsize) -> tuple[str, str]:
    """Return a message's title and body. The body spells out fewer changes where both must fit in `room` characters."""
    alerts = sorted(message.alerts, key=_urgency)
    fired = [alert for alert in alerts if alert.firing]
    # An alert that fires again under another severity or other labels has not recovered.
    going_on = {_subject(alert) for alert in fired}
    resolved = [alert for alert in alerts if _subject(alert) not in going_on]
    title = _plain(_title(message, fired, resolved), 200)
    bodies = [_body(message, fired, resolved, most) for most in range(_MOST_ALERTS, 0, -1)]
    return title, next((body for body in bodies if len(f"{title}\r\n{body}") <= room), bodies[-1])


def _body(message: Message, fired: Sequence[Alert], resolved: Sequence[Alert], most: int) -> str:
    told = [*fired, *resolved]
    paragraphs = [_paragraph(alert) for alert in told[:most]]
    if len(told) > most:
        counts = f"In all, {len(fired)} fired and {len(resolved)} resolved."
        paragraphs.append(f"{counts}\n{monitor_link(message.base_url, message.monitor)}")
    return "\n\n".join(paragraphs)


def _title(message: Message, fired: Sequence[Alert], resolved: Sequence[Alert]) -> str:
    if fired:
        return f"{'[critical] ' if fired[0].critical else ''}{message.monitor}: {_subjects(fired)}"
    state = f"partly resolved, {len(message.firing)} still firing" if message.firing else "resolved"
    return f"[{state}] {message.monitor}: {_subjects(resolved)}"


def _subjects(alerts: Sequence[Alert]) -> str:
    """Return the words of each kind among these alerts. Kinds that name features come first."""
    features: dict[AlertKind, list[str]] = {}
    for alert in sorted(alerts, key=lambda alert: (not alert.feature, alert.kind.rank)):
        features.setdefault(alert.kind, []).append(alert.feature)
    return "; ".join(kind.words.format(features=_first_names(names)) for kind, names in features.items())


def _first_names(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMES} more" if len(distinct) > _MOST_NAMES else ""
    return ", ".join(_plain(name, 40) for name in distinct[:_MOST_NAMES]) + more


def _paragraph(alert: Alert) -> str:
    if not alert.firing:
        lines = [f"Resolved: {alert.reason}", f"It was: {alert.headline}"]
    elif alert.score is not None:
        score = f"{alert.measure} {alert.score:.6g} against a threshold of {alert.threshold:.6g}"
        lines = [alert.headline, f"{score}, in {alert.window}"]
    else:
        lines = [alert.headline]
    return "\n".join([*(_plain(line, 300) for line in lines), alert.link])


def _subject(alert: Alert) -> tuple[AlertKind, str, str]:
    return alert.kind, alert.feature, alert.segment


def _urgency(alert: Alert) -> tuple[bool, bool, float]:
    """Return a sort key: critical first, then all rows before their segments, then the highest score."""
    score = math.inf if alert.score is None else alert.score
    return not alert.critical, alert.segment != ALL_ROWS_LABEL, -score


def _plain(text: str, limit: int) -> str:
    """Return text as one line that mentions nobody: a space of no width breaks the markup, and shows as nothing."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text.replace("\u200b", "")).split())
    return _MARKUP.sub("\\g<0>\u200b", line if len(line) <= limit else line[: limit - 1] + "…")
