"""What every response goes through: errors become sentences, and all get headers and compression."""

import gzip
import logging
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, NotFound

from driftmon import errors
from driftmon.pages.feature import NoResults
from driftmon.pages.render import POLICY, render
from driftmon.web.api import PREFIX, as_json

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_WORTH_COMPRESSING = 2000


def explain(error: errors.DriftmonError | HTTPException) -> Response:
    """Return an error as a page for a browser, and as JSON for anything else."""
    status, sentence = _status_of(error)
    if request.path.startswith(PREFIX) or "text/html" not in request.headers.get("Accept", ""):
        # A sentence can quote labels, and JSON escapes what in them would steer a terminal.
        response = as_json({"error": sentence}, status)
    else:
        home = "../" * (request.path.count("/") - 1) or "./"
        response = Response(
            render("error", title=HTTPStatus(status).phrase.capitalize(), sentence=sentence, home=home), status
        )
    if isinstance(error, HTTPException):
        response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def finish(response: Response) -> Response:
    """Add the security headers to a response, and compress it if it is large."""
    response.headers.update(_HEADERS)
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"] and (response.content_length or 0) > _WORTH_COMPRESSING:
        response.set_data(gzip.compress(response.get_data(), compresslevel=1))
        response.content_encoding = "gzip"
    return response


def _status_of(error: errors.DriftmonError | HTTPException) -> tuple[int, str]:
    match error:
        case NotFound():
            return (
                404,
                f"There is nothing at this address. There are /, /metrics, {PREFIX}/results and {PREFIX}/alerts.",
            )
        case HTTPException():
            return error.code or 500, error.description or error.name
        case errors.StoreError():
            log.error("%s", error)
            return 503, str(error)
    return 404 if isinstance(error, NoResults | errors.UnknownName) else 400, str(error)
