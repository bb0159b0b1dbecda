"""Serving an application from background threads."""

import logging
import threading
from typing import Self

from cheroot import wsgi
from flask import Flask

from driftmon.errors import DriftmonError

log = logging.getLogger(__name__)


class _Cheroot(wsgi.Server):
    max_request_header_size = max_request_body_size = 64 * 1024
    # How often the server looks for idle connections, which is also how long it takes to stop.
    expiration_interval = 0.25

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        log.log(level, "%s", msg, exc_info=traceback)


class Server:
    """Listens from the start of a `with` block until its end."""

    def __init__(self, app: Flask, address: tuple[str, int]) -> None:
        self._address = address
        self._server = _Cheroot(address, app, server_name="driftmon", request_queue_size=128, shutdown_timeout=2)
        self._thread = threading.Thread(target=self._server.serve, name="http", daemon=True)

    def __enter__(self) -> Self:
        host, port = self._address
        try:
            self._server.prepare()
        except OSError as error:
            cause = str(error).rpartition("] ")[2].removesuffix(")")
            raise DriftmonError(
                f"Cannot listen on {host}:{port}: {cause}. Stop what is using that address, or change `listen`."
            ) from None
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        self._thread.join()
