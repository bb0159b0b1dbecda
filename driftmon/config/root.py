"""The whole configuration."""

import socket

from pydantic import Field

from driftmon.config.locations import Address, PublicUrl, StoreUrl
from driftmon.config.monitors import Monitor
from driftmon.config.receivers import HeaderValue, Receiver
from driftmon.config.values import Many, Model
from driftmon.errors import UnknownName


class Auth(Model):
    """What guards the HTTP server."""

    token: HeaderValue = Field(
        description="Asked of every request but the probes, as a bearer token or basic-auth password."
    )


class Config(Model):
    """A driftmon configuration."""

    store: StoreUrl = Field(
        description="Where history is kept: a SQLite or PostgreSQL URL. "
        "By default `driftmon.yaml` has `driftmon.db` beside it."
    )
    listen: Address = Field(default="127.0.0.1:11951", description="The host and port of pages and metrics.")
    external_url: PublicUrl | None = Field(
        default=None, description="Where people reach those pages, for links in alerts."
    )
    workers: int = Field(default=2, ge=1, le=256, description="How many monitors may be at work at once.")
    max_series: int = Field(
        default=20_000, ge=0, description="Beyond so many series, `/metrics` leaves out bins and quiet segments."
    )
    auth: Auth | None = Field(default=None, description="Guards pages and metrics with a token.")
    monitors: Many[Monitor] = Field(description="What to watch.")
    receivers: Many[Receiver] = Field(default=(), description="Whom to tell.")

    @property
    def address(self) -> tuple[str, int]:
        """Return the host and port to listen on."""
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]"), int(port)

    @property
    def base_url(self) -> str:
        """Return the URL at which people reach the pages, without a final slash."""
        host, port = self.address
        reached_at = f"{socket.gethostname()}:{port}" if host in ("0.0.0.0", "::", "") else self.listen
        return (self.external_url or f"http://{reached_at}").rstrip("/")

    def monitor(self, name: str) -> Monitor:
        """Return the monitor of this name, or raise UnknownName with the nearest one."""
        by_name = {monitor.name: monitor for monitor in self.monitors}
        if name not in by_name:
            raise UnknownName("monitor", name, by_name)
        return by_name[name]

    def receivers_of(self, monitor: Monitor) -> tuple[Receiver, ...]:
        """Return the receivers that a monitor notifies."""
        return tuple(each for each in self.receivers if monitor.notify is None or each.name in monitor.notify)
