"""The `webhook` receiver: version 4 of the payload that Alertmanager posts to its own webhooks."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from driftmon.alerts.alert import Message, Notice
from driftmon.notify.receivers import Route
from driftmon.notify.receivers.posting import as_alert, post

_NEVER = "0001-01-01T00:00:00Z"


def send(route: Route, message: Message) -> bool:
    # A message holds only what changed, so one that resolves some alerts must say that others go on.
    rest = {"still_firing": str(len(message.firing))} if message.firing else {}
    told = [each if each.firing else replace(each, annotations=each.annotations | rest) for each in message.notices]
    post(route, route.url.get_secret_value(), told, lambda notices: _payload(route, message, notices))
    return True


def _payload(route: Route, message: Message, notices: Sequence[Notice]) -> dict[str, Any]:
    return {
        "version": "4",
        "groupKey": f"{{}}:{{monitor={json.dumps(message.monitor)}}}",
        "truncatedAlerts": 0,
        # Judged on the whole message, so that no half of one reads as an all-clear.
        "status": _status(any(notice.firing for notice in message.notices)),
        "receiver": route.receiver.name,
        "groupLabels": {"monitor": message.monitor},
        "commonLabels": _common([notice.labels for notice in notices]),
        "commonAnnotations": _common([notice.annotations for notice in notices]),
        "externalURL": message.base_url,
        "alerts": [
            {"status": _status(notice.firing), **as_alert(notice, _NEVER), "fingerprint": _fingerprint(notice)}
            for notice in notices
        ],
    }


def _status(firing: bool) -> str:
    return "firing" if firing else "resolved"


def _common(mappings: Sequence[dict[str, str]]) -> dict[str, str]:
    return {name: value for name, value in mappings[0].items() if all(each.get(name) == value for each in mappings)}


def _fingerprint(notice: Notice) -> str:
    return hashlib.sha256(json.dumps(notice.identity).encode()).hexdigest()[:16]
