"""The `alertmanager` receiver: alerts posted to its API, as Prometheus posts them."""

from urllib.parse import urlsplit

from driftmon.notify.message import Message
from driftmon.notify.receivers import Route
from driftmon.notify.receivers.posting import as_alert, post
from driftmon.windows import to_iso

_API = "/api/v2/alerts"


def send(route: Route, message: Message) -> bool:
    """Post a message's alerts to one Alertmanager."""
    address = urlsplit(route.url.get_secret_value())
    url = address._replace(path=address.path.rstrip("/").removesuffix(_API) + _API).geturl()
    # Alertmanager refuses an alert that ends before it starts, as one would after the clock was set back.
    expires = to_iso(max(message.expires, *(alert.since for alert in message.alerts)))
    post(route, url, message.alerts, lambda alerts: [as_alert(alert, expires) for alert in alerts])
    return True
