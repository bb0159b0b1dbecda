"""The JSON API."""

import json
from collections.abc import Callable
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, request

from driftmon import queries
from driftmon.config import Config
from driftmon.errors import DriftmonError
from driftmon.queries.alerts import alerts_as_json
from driftmon.results import Result
from driftmon.store import Store
from driftmon.web import parameters
from driftmon.windows import to_iso

PREFIX = "/api/v1"
_USUAL_RESULTS = 500
_MOST_RESULTS = 1000
# A map has hundreds of bins, so a page of maps ends early.
_MOST_BINS = 12_000
_RESULTS_AT_ONCE = 50
_PARAMETERS = ("monitor", "feature", "segment", "since", "until", "limit", "resume_at", "skip")


def api(store: Store, config: Callable[[], Config]) -> Blueprint:
    """Return the routes of the JSON API."""
    routes = Blueprint("api", __name__, url_prefix=PREFIX)

    @routes.get("/results")
    def results() -> Response:
        # A misspelt filter would otherwise give results that look right.
        if unknown := [name for name in request.args if name not in _PARAMETERS]:
            raise DriftmonError(f"There is no parameter {unknown[0]!r}. There are: {', '.join(_PARAMETERS)}.")
        selection = queries.Selection(
            [config().monitor(parameters.required("monitor")).name],
            request.args.get("feature") or None,
            request.args.get("segment") or None,
            parameters.moment("since"),
            parameters.moment("until"),
            resume_at=request.args.get("resume_at"),
        )
        limit = parameters.number("limit", _USUAL_RESULTS, 1, _MOST_RESULTS)
        skip = parameters.number("skip", 0, 0, _MOST_RESULTS)
        read = list(islice(queries.results(store, selection), skip + limit + 1))
        page, taken = _fill_page(store, read[skip : skip + limit])
        following = _next_page(read[: skip + taken + 1]) if len(read) > skip + taken else None
        return as_json({"results": [result.to_json() for result in page], "next": following})

    @routes.get("/alerts")
    def alerts() -> Response:
        return as_json({"alerts": alerts_as_json(store, queries.firing(store))})

    return routes


def as_json(body: dict[str, Any], status: int = 200) -> Response:
    """Return a response that holds `body` as strict JSON."""
    return Response(json.dumps(body, allow_nan=False, separators=(",", ":")), status, mimetype="application/json")


def _fill_page(store: Store, plain: list[Result]) -> tuple[list[Result], int]:
    """Return as many of these results in detail as fit on a page, and how many of them that took."""
    page: list[Result] = []
    taken = 0
    while taken < len(plain) and sum(len(result.detail.bin_fields) for result in page if result.detail) < _MOST_BINS:
        batch = plain[taken : taken + _RESULTS_AT_ONCE]
        page += queries.detailed(store, batch)
        taken += len(batch)
    return page, taken


def _next_page(read: list[Result]) -> str:
    """Return the next page's address. It resumes at the last result read, so a late page costs no more."""
    window = read[-1].window
    feature = read[-1].feature
    assert window
    skip = sum((result.window, result.feature) == (window, feature) for result in read) - 1
    place = {"since": to_iso(window.start), "resume_at": feature, "skip": skip}
    return "results?" + urlencode({**request.args.to_dict(), **place})
