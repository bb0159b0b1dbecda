"""From a driver's exception to a sentence that names the cause and the way out."""

import re

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.address import DatabaseAddress

_LONGEST_DETAIL = 300
# Drivers share no error codes, so causes are told by their words. The first that matches decides.
_CAUSES = (
    (
        r"authentication failed|no password supplied|access denied for user .* \(using|error 401"
        r"|role .* does not exist",
        "refused the user or password",
        "Check them in `url` and `password`.",
    ),
    (
        r"permission denied|command denied|not enough privileges|access denied",
        "denied access",
        "Grant the user SELECT on what the monitor reads.",
    ),
    (
        r"can't connect|connection refused|connection failed(?!.*fatal)"
        r"|could not connect|resolve host|translate host|max retries|timeout expired",
        "cannot be reached",
        "Check that it is running, and the host and port in `url`.",
    ),
    (
        r"lost connection|gone away|terminating connection|closed the connection"
        r"|connection (is|was) (lost|closed|killed)|connection (reset|aborted)|consuming input failed",
        "dropped the connection",
        "The next run tries again.",
    ),
    (
        r"statement timeout|max_statement_time|maximum statement execution time|exceeded.* time limit"
        r"|timeout exceeded: elapsed",
        "gave up at a time limit of its own",
        "Raise that limit for this user, add an index on `time`, or set `start`.",
    ),
    (r"is locked|set lock on file|lock (wait )?timeout", "is locked by another program", "The next run tries again."),
    (
        r"no such table|(relation|table) .* (does not|doesn't) exist|unknown table|table or view .* cannot be found",
        "has no such table",
        "Check its name, schema and letter case.",
    ),
    (r"read.only", "refused to write", "A source's `query` may only read."),
)


def explain(error: Exception, address: DatabaseAddress) -> SourceError:
    """Return the error to raise in place of a driver's, with no secret in it."""
    if isinstance(error, ImportError | sa.exc.NoSuchModuleError):
        return SourceError(f"The driver for {address.url.drivername} URLs is not installed. {_to_install(address)}")
    detail = _detail(error)
    shown = address.without_secrets(detail)[:_LONGEST_DETAIL].rstrip(". ")
    for pattern, cause, advice in _CAUSES:
        if re.search(pattern, detail, re.IGNORECASE):
            return SourceError(f"{address} {cause}: {shown}. {advice}")
    return SourceError(f"{address} gave an error: {shown}.")


def _detail(error: Exception) -> str:
    """Return the first line of the driver's own words. The rest repeats the statement."""
    cause = getattr(error, "orig", None) or error
    numbered = len(cause.args) == 2 and isinstance(cause.args[0], int)
    text = str(getattr(cause, "message", None) or (cause.args[1] if numbered else cause))
    return " ".join(text.strip().partition("\n")[0].split()) or type(cause).__name__


def _to_install(address: DatabaseAddress) -> str:
    dialect = address.dialect
    if dialect.extra is None:
        return "Check how `url` begins, and install that database's SQLAlchemy dialect beside driftmon."
    install = f'Run `pip install ".[{dialect.extra}]"` in your checkout of driftmon'
    is_usual = address.url.drivername.partition("+")[2] == (dialect.driver or "")
    return f"{install}." if is_usual else f"{install}, and drop the driver's name from `url`."
