"""The application: probes, metrics, pages and the API, with the guard in front of them."""

from collections.abc import Callable

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from driftmon.config import Config
from driftmon.errors import DriftmonError
from driftmon.queries import ProcessStatus
from driftmon.store import Store
from driftmon.web.access import check_access
from driftmon.web.api import api
from driftmon.web.pages import pages
from driftmon.web.responses import explain, finish

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def create_app(
    store: Store,
    config: Callable[[], Config],
    metrics: Callable[[], bytes],
    ready: Callable[[], bool],
    process: Callable[[], ProcessStatus] = ProcessStatus,
) -> Flask:
    """Return the WSGI application. `config` is called for each request, so that pages follow a reload."""
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(pages(store, config, process))
    app.register_blueprint(api(store, config))
    app.register_error_handler(DriftmonError, explain)
    app.register_error_handler(HTTPException, explain)
    app.after_request(finish)

    @app.before_request
    def guard() -> None:
        if request.endpoint not in ("healthy", "readiness"):
            check_access(request, config())

    @app.get("/-/healthy")
    def healthy() -> Response:
        return Response("Healthy.\n", mimetype="text/plain")

    @app.get("/-/ready")
    def readiness() -> Response:
        text, status = ("Ready.\n", 200) if ready() else ("Not ready.\n", 503)
        return Response(text, status, mimetype="text/plain")

    @app.get("/metrics")
    def exposition() -> Response:
        return Response(metrics(), content_type=METRICS_TYPE)

    return app
