"""A message in words for people: each incident once, its cause first, and short however many alerts it has."""

import math
import re
import sys
from collections import Counter
from collections.abc import Sequence

from driftmon.alerts.alert import Alert, AlertKind, monitor_link
from driftmon.alerts.changes import AlertKey
from driftmon.notify.message import Message
from driftmon.results import ALL_ROWS_LABEL

_MOST_INCIDENTS = 4
_MOST_NAMES = 3
# Mentions and links that chat services find even in plain text, such as @everyone and [words](address).
_MARKUP = re.compile(r"(?<!\w)@(?=[\w&])|@(?=everyone|here)|<(?=users/)|\](?=\()")


def format_message(message: Message, room: int = sys.maxsize) -> tuple[str, str]:
    """Return a message's title and body. The body tells fewer incidents where both must fit in `room` characters."""
    alerts = sorted(message.alerts, key=_urgency)
    fired = [alert for alert in alerts if alert.firing]
    # An alert that fires again under another severity or other labels has not recovered.
    going_on = {AlertKey.of(alert) for alert in fired}
    resolved = [alert for alert in alerts if AlertKey.of(alert) not in going_on]
    title = _plain(_title(message, fired, resolved), 200)
    incidents = [*_incidents(fired), *_incidents(resolved)]
    link = monitor_link(message.base_url, message.monitor)
    for most in range(_MOST_INCIDENTS, 0, -1):
        paragraphs = [_paragraph(incident) for incident in incidents[:most]]
        if len(incidents) > most:
            paragraphs.append(f"In all, {len(fired)} fired and {len(resolved)} resolved.\n{link}")
        if annotations := _own_annotations(incidents[:most]):
            paragraphs.append(annotations)
        body = "\n\n".join(paragraphs)
        if len(f"{title}\r\n{body}") <= room:
            break
    return title, body


def _incidents(alerts: Sequence[Alert]) -> list[list[Alert]]:
    """Return the alerts by incident, in their order. All that resolved for one reason are one piece of news."""
    found: dict[tuple[AlertKind, str], list[Alert]] = {}
    for alert in alerts:
        found.setdefault((alert.kind, alert.reason or alert.incident or alert.feature), []).append(alert)
    return list(found.values())


def _title(message: Message, fired: Sequence[Alert], resolved: Sequence[Alert]) -> str:
    if fired:
        return f"{'[critical] ' if fired[0].critical else ''}{message.monitor}: {_troubles(fired)}"
    state = f"partly resolved, {len(message.firing)} still firing" if message.firing else "resolved"
    return f"[{state}] {message.monitor}: {_troubles(resolved)}"


def _troubles(alerts: Sequence[Alert]) -> str:
    """Return the words of each kind among these alerts. Kinds that name features come first."""
    features: dict[AlertKind, list[str]] = {}
    for alert in sorted(alerts, key=lambda alert: (not alert.feature, alert.kind.rank)):
        features.setdefault(alert.kind, []).append(alert.feature)
    return "; ".join(kind.words.format(features=_first_names(names)) for kind, names in features.items())


def _first_names(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMES} more" if len(distinct) > _MOST_NAMES else ""
    return ", ".join(_plain(name, 40) for name in distinct[:_MOST_NAMES]) + more


def _paragraph(incident: Sequence[Alert]) -> str:
    """Return an incident's cause, its gravest alert in full, the names of the others, and a link."""
    cause = main_cause(incident)
    # The column that the cause names often drifts most, but its own alert does not say what broke.
    gravest = min(incident, key=lambda alert: (_gravity(alert), alert.cause != cause))
    if gravest.firing:
        lines = [cause and f"Cause: {cause}", gravest.headline, _score(gravest)]
    else:
        lines = [f"Resolved: {gravest.reason}", f"It was: {gravest.headline}"]
    lines.append(_others(incident, gravest))
    return "\n".join([*(_plain(line, 300) for line in lines if line), gravest.link])


def main_cause(incident: Sequence[Alert]) -> str:
    """Return the cause that most of the alerts name, if any does. That of a segment serves only for want of another."""
    explained = [alert for alert in incident if alert.cause]
    of_all_rows = [alert for alert in explained if alert.segment == ALL_ROWS_LABEL]
    causes = Counter(alert.cause for alert in of_all_rows or explained)
    return causes.most_common(1)[0][0] if causes else ""


def _score(alert: Alert) -> str:
    if alert.score is None:
        return ""
    return f"{alert.measure} {alert.score:.4g} against a threshold of {alert.threshold:.4g}, in {alert.window}"


def _others(incident: Sequence[Alert], first: Alert) -> str:
    """Return a line with the features and segments that the first alert does not name."""
    features = [alert.feature for alert in incident if alert.feature != first.feature]
    segments = [alert.segment for alert in incident if alert.segment not in (first.segment, ALL_ROWS_LABEL)]
    parts = [f"in {_first_names(features)}"] if features else []
    if segments:
        parts.append(f"for {_first_names(segments)}")
    return f"Also {'; '.join(parts)}" if parts else ""


def _own_annotations(incidents: Sequence[Sequence[Alert]]) -> str:
    """Return a line for each of the user's annotations, such as a runbook. They may mention people on purpose."""
    leading = [incident[0] for incident in incidents if incident[0].firing]
    lines = (f"{name}: {text}" for alert in leading for name, text in alert.extra_annotations.items())
    return "\n".join(dict.fromkeys(lines))


def _gravity(alert: Alert) -> tuple[bool, bool]:
    """Return a sort key: critical first, then all rows before their segments."""
    return not alert.critical, alert.segment != ALL_ROWS_LABEL


def _urgency(alert: Alert) -> tuple[bool, bool, float]:
    """Return a sort key: the gravest first, then the highest score."""
    score = math.inf if alert.score is None else alert.score
    return *_gravity(alert), -score


def _plain(text: str, limit: int) -> str:
    """Return text as one line that mentions nobody: a space of no width breaks the markup, and shows as nothing."""
    printable = "".join(each if each.isprintable() else " " for each in text.replace("\u200b", ""))
    line = " ".join(printable.split())
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return _MARKUP.sub("\\g<0>\u200b", line)
