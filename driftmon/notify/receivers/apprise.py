"""The `apprise` receiver: a few lines of text, for chat, mail, pagers and whatever else Apprise reaches."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode

from driftmon.alerts.alert import Alert
from driftmon.notify.message import Message
from driftmon.notify.receivers import DeliveryError, RefusedError, Route, opsgenie
from driftmon.notify.receivers.posting import raise_for_status
from driftmon.notify.wording import format_message

# The plugin of a service that can resolve an incident has an attribute that names it: `dedup`, but for these.
_INCIDENT_NAMES = {
    "NotifyJira": "alias",
    "NotifyOpsgenie": "alias",
    "NotifyPagerTree": "thirdparty",
    "NotifySIGNL4": "external_id",
    "NotifySplunk": "entity_id",
}
# Services for which Apprise can only page, so that an all-clear would wake someone.
_FIRING_ONLY = {"NotifyBetterStack", "NotifyLFGAlarm", "NotifySpike", "NotifyXMatters"}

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
    is_log = getattr(service, "mode", None) == "logs"
    if plugin in _FIRING_ONLY and not is_log and not _any_fires(message.alerts):
        return False
    _notify_each_recipient(service, message)
    return True


def _update_incidents(service: Any, name_attribute: str, message: Message) -> bool:
    """Open and close a pager's incidents: one for each kind of alert and severity, ending with its last alert."""
    closes_by_alias = type(service).__name__ in opsgenie.APIS
    service.action = "new" if closes_by_alias else "map"
    incidents: dict[str, list[Alert]] = {}
    for alert in message.alerts:
        incidents.setdefault(_incident(alert), []).append(alert)
    lasting = {_incident(alert) for alert in message.firing}
    due = {name: alerts for name, alerts in incidents.items() if _any_fires(alerts) or name not in lasting}
    # New incidents open before old ones close, so that a change of severity leaves no gap.
    for name in sorted(due, key=lambda name: not _any_fires(due[name])):
        setattr(service, name_attribute, name)
        part = replace(message, alerts=due[name], firing=())
        if closes_by_alias and not _any_fires(part.alerts):
            opsgenie.close(service, note=format_message(part)[1])
        else:
            _notify(service, part)
    return bool(due)


def _incident(alert: Alert) -> str:
    return f"driftmon/{alert.monitor}/{alert.kind.alertname}/{alert.severity}"


def _any_fires(alerts: Sequence[Alert]) -> bool:
    return any(alert.firing for alert in alerts)


class _Recipients:
    """Remembers who has a message. A plugin with several recipients asks before each, and reports after."""

    def __init__(self, earlier: Collection[str]) -> None:
        self._earlier = earlier
        self.reached = set(earlier)

    def is_delivered(self, key: object, per_message: bool = False) -> bool:
        """Return whether an earlier try reached this recipient."""
        return _digest(key) in self._earlier

    def mark_delivered(self, key: object, per_message: bool = False) -> None:
        """Note that a recipient has the message. Apprise also reports icons and whole pieces, which are none."""
        if not per_message and type(key) is not object:
            self.reached.add(_digest(key))


def _digest(recipient: object) -> str:
    """Return a name for a recipient that the store may keep, since an address is part of a secret URL."""
    return hashlib.sha256(repr(recipient).encode()).hexdigest()[:16]


def _notify_each_recipient(service: Any, message: Message) -> None:
    """Send to the recipients that lack the message. If some have it and others do not, that is a refusal."""
    recipients = _Recipients(message.reached)
    if type(service).__name__ == "NotifyEmail":
        _mail_copies_apart(service)
    service.is_delivered = recipients.is_delivered
    service.mark_delivered = recipients.mark_delivered
    try:
        _notify(service, message)
    except DeliveryError as error:
        if recipients.reached:
            raise RefusedError(f"Only some of its recipients have the message. {error}", recipients.reached) from None
        raise


def _mail_copies_apart(service: Any) -> None:
    """Give each `cc` and `bcc` address a mail of its own.

    Apprise would copy them on every recipient's mail, and fail the whole mail, though sent, if one were refused.
    """
    direct = {address for _, address in service.targets}
    service.targets += [(False, address) for address in sorted((service.cc | service.bcc) - direct)]
    service.cc = set()
    service.bcc = set()


def _notify(service: Any, message: Message) -> None:
    title, body = format_message(message, service.body_maxlen)
    # Told that this is plain text, Apprise escapes it for each service's own markup.
    with Apprise(service, asset=_ASSET).notify(body, title, _notify_type(message), NotifyFormat.TEXT) as result:
        if result:
            return
        # Apprise tells the cause only in its log, whose other words can hold secrets.
        entries = " ".join(entry.message for entry in result.logs())
    if status := re.search(r"error=([3-5]\d\d)\b", entries):
        raise_for_status(int(status[1]))
    raise DeliveryError(f"Apprise could not send to {service.service_name}. Check that it is up, and the URL.")


def _notify_type(message: Message) -> NotifyType:
    fired = [alert for alert in message.alerts if alert.firing]
    if fired:
        return NotifyType.FAILURE if any(alert.critical for alert in fired) else NotifyType.WARNING
    return NotifyType.INFO if message.firing else NotifyType.SUCCESS
