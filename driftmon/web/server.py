"""Serving an application from background threads."""

import logging
import socket
import threading
from typing import Any, Self

from flask import Flask
from waitress import create_server, wasyncore

from driftmon.errors import DriftmonError

# How often the server looks whether it should stop.
_POLL_SECONDS = 0.25
_MOST_REQUEST_BYTES = 64 * 1024
# Within the 512 sockets that Windows can watch at once.
_MOST_CONNECTIONS = 500
_IDLE_SECONDS = 10

# It warns of every request that waits for a thread.
logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class Server:
    """Listens from the start of a `with` block until its end.

    One thread reads requests and writes answers, so an idle or slow client takes none of the threads that make them.
    """

    def __init__(self, app: Flask, address: tuple[str, int]) -> None:
        self._app = app
        self._address = address
        self._sockets: dict[int, Any] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="http", daemon=True)

    def __enter__(self) -> Self:
        self._server = create_server(
            self._app,
            map=self._sockets,
            sockets=[_listen(*self._address)],
            ident="driftmon",
            threads=10,
            connection_limit=_MOST_CONNECTIONS,
            channel_timeout=_IDLE_SECONDS,
            cleanup_interval=1,
            max_request_header_size=_MOST_REQUEST_BYTES,
            max_request_body_size=_MOST_REQUEST_BYTES,
        )
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.task_dispatcher.shutdown(timeout=2)
        self._stopping.set()
        self._thread.join()
        wasyncore.close_all(self._sockets)

    def _serve(self) -> None:
        while not self._stopping.is_set():
            wasyncore.loop(_POLL_SECONDS, use_poll=True, map=self._sockets, count=1)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise DriftmonError(
            f"Cannot listen on {host}:{port}: {cause}. Stop what is using that address, or change `listen`."
        ) from None
