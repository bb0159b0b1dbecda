"""Serving an application from background threads."""

import logging
import threading
from typing import Self

from cheroot import wsgi
from flask import Flask

from driftmon.errors import DriftmonError

log = logging.getLogger(__name__)


class Server:
    """Listens from the start of a `with` block until its end."""

    def __init__(self, app: Flask, address: tuple[str, int]) -> None:
        self._server = wsgi.Server(address, app, server_name="driftmon", request_queue_size=128, shutdown_timeout=2)
        self._server.max_request_header_size = 64 * 1024
        self._server.max_request_body_size = 64 * 1024
        self._server.error_log = _log
        # How often the server looks for idle connections, which is also how long it takes to stop.
        self._server.expiration_interval = 0.25
        self._thread = threading.Thread(target=self._server.serve, name="http", daemon=True)

    def __enter__(self) -> Self:
        host, port = self._server.bind_addr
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


def _log(msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
    log.log(level, "%s", msg, exc_info=traceback)
