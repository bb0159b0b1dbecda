"""The daemon's HTTP side, which only reads: probes, metrics, pages and the JSON API."""

from driftmon.web.app import create_app
from driftmon.web.server import Server

__all__ = ["Server", "create_app"]
