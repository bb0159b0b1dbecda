"""Closing an alert in Opsgenie or Jira Service Management, which share an API.

Apprise opens their alerts, but can close only those whose ids it has kept. The API also closes one by its alias.
"""

from typing import Any
from urllib.parse import quote

from apprise.plugins.jira import JIRA_API_LOOKUP
from apprise.plugins.opsgenie import OPSGENIE_API_LOOKUP

from driftmon.notify.receivers.posting import raise_for_status, status_of_post

# By Apprise's plugin, the address of the API in each region.
APIS: dict[str, Any] = {"NotifyOpsgenie": OPSGENIE_API_LOOKUP, "NotifyJira": JIRA_API_LOOKUP}


def close(service: Any, note: str) -> None:
    """Close the alert that has the service's alias."""
    api = APIS[type(service).__name__][service.region_name]
    url = f"{api}/{quote(service.alias, safe='')}/close?identifierType=alias"
    headers = {"Authorization": f"GenieKey {service.apikey}"}
    raise_for_status(status_of_post(url, headers, {"source": "driftmon", "note": note}))
