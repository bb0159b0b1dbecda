"""The `apprise` receiver: a few lines of text, for chat, mail, pagers and whatever else Apprise reaches."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode

from driftmon.alerts.alert import Alert, Message
from driftmon.notify.receivers import AmbiguousDeliveryError, DeliveryError, Route
from driftmon.notify.receivers.posting import REFUSALS, explain
from driftmon.notify.wording import format_message

# The plugin of a service that can resolve an incident has an attribute that names it: `dedup`, but for these.
_INCIDENT_NAMES = {"NotifyPagerTree": "thirdparty", "NotifySIGNL4": "external_id", "NotifySplunk": "entity_id"}
# Services that would page for an all-clear, or that Apprise cannot tell which incident to close.
_FIRING_ONLY = {"NotifyBetterStack", "NotifyJira", "NotifyLFGAlarm", "NotifyOpsgenie", "NotifySpike", "NotifyXMatters"}

_ASSET = AppriseAsset(
    app_id="driftmon",
    app_desc="driftmon",
    # Apprise's own threads would keep the process from ending.
    async_mode=False,
    http_redirects=False,
)


def prepare(route: Route) -> Any:
    """Return Apprise's object for the route's service."""
    service = Apprise.instantiate(route.url.get_secret_value(), asset=_ASSET)
    if service is None:
        raise DeliveryError("Apprise does not accept its URL. Compare it with Apprise's page for that service.")
    # Left alone, Apprise sends a text of any length, and PagerDuty and others refuse one that is too long.
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.TRUNCATE
    return service


def send(route: Route, message: Message) -> bool:
    """Send a message through Apprise, and return whether the service was called."""
    service = prepare(route)
    plugin = type(service).__name__
    if hasattr(service, name_attribute := _INCIDENT_NAMES.get(plugin, "dedup")):
        return _update_incidents(service, name_attribute, message)
    if plugin in _FIRING_ONLY and not _any_fires(message.alerts):
        return False
    _notify(service, message)
    return True


def _update_incidents(service: Any, name_attribute: str, message: Message) -> bool:
    """Open and close a pager's incidents: one for each kind of alert and severity, ending with its last alert."""
    service.action = "map"
    incidents: dict[str, list[Alert]] = {}
    for alert in message.alerts:
        incidents.setdefault(_incident(alert), []).append(alert)
    lasting = {_incident(alert) for alert in message.firing}
    due = {name: alerts for name, alerts in incidents.items() if _any_fires(alerts) or name not in lasting}
    # New incidents open before old ones close, so that a change of severity leaves no gap.
    for name in sorted(due, key=lambda name: not _any_fires(due[name])):
        setattr(service, name_attribute, name)
        _notify(service, replace(message, alerts=due[name], firing=()))
    return bool(due)


def _incident(alert: Alert) -> str:
    return f"driftmon/{alert.monitor}/{alert.kind.alertname}/{alert.severity}"


def _any_fires(alerts: Sequence[Alert]) -> bool:
    return any(alert.firing for alert in alerts)


def _notify(service: Any, message: Message) -> None:
    title, body = format_message(message, service.body_maxlen)
    # Told that this is plain text, Apprise escapes it for each service's own markup.
    with Apprise(service, asset=_ASSET).notify(body, title, _notify_type(message), NotifyFormat.TEXT) as result:
        if result:
            return
        # Apprise tells the status only in its log, whose other words can hold secrets.
        found = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    if not found:
        raise DeliveryError(f"Apprise could not send to {service.service_name}. Check that it is up, and the URL.")
    status = int(found[1])
    # PagerDuty and Telegram, among others, answer 400 to a wrong key.
    raise (AmbiguousDeliveryError if status in REFUSALS else DeliveryError)(explain(status))


def _notify_type(message: Message) -> NotifyType:
    fired = [alert for alert in message.alerts if alert.firing]
    if fired:
        return NotifyType.FAILURE if any(alert.critical for alert in fired) else NotifyType.WARNING
    return NotifyType.INFO if message.firing else NotifyType.SUCCESS
