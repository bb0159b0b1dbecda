"""The store's tables. Instants are seconds since 1970, UTC. A change here needs a migration."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def _column(name: str, kind: Any, *more: Any, nullable: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=nullable, **options)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return _column(name, kind, primary_key=True, autoincrement=False)


def _id() -> sa.Column[int]:
    return _column("id", sa.Integer, primary_key=True)


def _score_columns() -> list[sa.Column[Any]]:
    """Return a column for each field of `Score`."""
    return [
        _column("status", sa.Text),
        _column("measure", sa.Text),
        _column("rows", sa.BigInteger),
        _column("baseline_rows", sa.BigInteger, nullable=True),
        _column("kl", sa.Double, nullable=True),
        _column("score", sa.Double, nullable=True),
        _column("threshold", sa.Double, nullable=True),
        _column("threshold_from", sa.Text, nullable=True),
        _column("missing_ratio", sa.Double, nullable=True),
        _column("signal", sa.Text, nullable=True),
    ]


monitors = sa.Table(
    "monitors",
    metadata,
    _key("name", sa.Text),
    _column("runs", sa.BigInteger),
    _column("failures", sa.BigInteger),
    _column("failures_in_a_row", sa.BigInteger),
    _column("last_success", sa.Double, nullable=True),
    _column("seconds", sa.Double),
    _column("error", sa.Text, nullable=True),
    _column("receivers", sa.JSON),
    _column("judgements", sa.BigInteger),
    _column("failing_since", sa.Double, nullable=True),
    _column("last_failure", sa.Double, nullable=True),
    _column("withheld", sa.JSON, server_default="{}"),
    _column("unmuted", sa.Double, server_default="0"),
)

# What a monitor counts. A change to that starts another history, and the old one stays.
histories = sa.Table(
    "histories",
    metadata,
    _id(),
    _column("monitor", sa.Text),
    _column("identity", sa.Text),
    _column("shown", sa.Boolean),
    _column("calendar", sa.JSON),
    _column("created", sa.BigInteger),
    _column("columns", sa.JSON),
    _column("reference_stamp", sa.Text),
    _column("judged", sa.BigInteger, nullable=True),
    _column("judged_under", sa.Text),
    _column("windows_left", sa.BigInteger, nullable=True),
    _column("piece_windows", sa.BigInteger, nullable=True),
    _column("values_seen", sa.JSON(none_as_null=True), nullable=True),
    _column("events", sa.JSON(none_as_null=True), nullable=True),
    sa.UniqueConstraint("monitor", "identity", name="one_history"),
)

notes = sa.Table(
    "notes",
    metadata,
    _key("history_id", sa.Integer),
    _key("reference", sa.Boolean),
    _key("name", sa.Text),
    _column("note", sa.JSON),
)

windows = sa.Table(
    "windows",
    metadata,
    _key("history_id", sa.Integer),
    _key("window_start", sa.BigInteger),
    _column("window_end", sa.BigInteger),
    _column("provisional", sa.Boolean),
    _column("rows", sa.BigInteger),
    _column("source_rows", sa.BigInteger),
    _column("stamp", sa.Text),
    _column("files", sa.LargeBinary),
    _column("features", sa.Text),
    _column("segments", sa.LargeBinary),
    _column("grew", sa.BigInteger, nullable=True),
    sqlite_with_rowid=False,
)

segments = sa.Table(
    "segments",
    metadata,
    _key("history_id", sa.Integer),
    _key("segment", sa.Integer),
    _column("label", sa.Text),
    _column("labels", sa.JSON),
)

features = sa.Table(
    "features",
    metadata,
    _id(),
    _column("history_id", sa.Integer, index=True),
    _column("name", sa.Text),
    _column("identity", sa.Text),
    _column("columns", sa.JSON),
    _column("type", sa.Text, nullable=True),
    _column("parent_id", sa.Integer, nullable=True),
    _column("option", sa.Text, nullable=True),
    _column("position", sa.Integer),
    _column("shown", sa.Boolean),
    _column("watched", sa.Boolean),
    _column("scored_under", sa.Text),
    _column("scored_through", sa.BigInteger, nullable=True),
    _column("error", sa.Text, nullable=True),
    _column("unscored", sa.JSON),
    _column("pins", sa.JSON),
    _column("seen", sa.JSON),
    _column("question", sa.JSON(none_as_null=True), nullable=True),
    _column("steps_seen", sa.JSON(none_as_null=True), nullable=True),
)

grids = sa.Table(
    "grids",
    metadata,
    _id(),
    _column("feature_id", sa.Integer, index=True),
    _column("grid", sa.JSON),
)

snapshots = sa.Table(
    "snapshots",
    metadata,
    _key("feature_id", sa.Integer),
    _key("reference", sa.Boolean),
    _key("window_start", sa.BigInteger),
    _column("grid_id", sa.Integer),
    _column("packed", sa.LargeBinary),
)

results = sa.Table(
    "results",
    metadata,
    _key("feature_id", sa.Integer),
    _key("window_start", sa.BigInteger),
    _key("segment", sa.Integer),
    *_score_columns(),
    sqlite_with_rowid=False,
)

# The counts behind a window's results, all segments packed together; and for the views, all rows' spelt out.
details = sa.Table(
    "details",
    metadata,
    _key("feature_id", sa.Integer),
    _key("window_start", sa.BigInteger),
    _column("computed", sa.BigInteger),
    _column("summary", sa.Text),
    _column("bins", sa.Text),
    _column("packed", sa.LargeBinary),
)

revisions = sa.Table(
    "revisions",
    metadata,
    _id(),
    _column("feature_id", sa.Integer, index=True),
    _column("window_start", sa.BigInteger),
    _column("segment", sa.Integer),
    _column("computed", sa.BigInteger),
    _column("replaced", sa.BigInteger),
    *_score_columns(),
    _column("basis", sa.Text),
)

acceptances = sa.Table(
    "acceptances",
    metadata,
    _id(),
    _column("history_id", sa.Integer, index=True),
    _column("feature", sa.Text),
    _column("window_start", sa.BigInteger),
    _column("baseline", sa.Text),
    _column("who", sa.Text),
    _column("note", sa.Text),
    _column("accepted", sa.BigInteger),
    _column("undone", sa.BigInteger, nullable=True),
)

requests = sa.Table(
    "requests",
    metadata,
    _id(),
    _column("monitor", sa.Text),
    _column("action", sa.Text),
    _column("since", sa.BigInteger),
    sqlite_autoincrement=True,
)

mutes = sa.Table(
    "mutes",
    metadata,
    _key("monitor", sa.Text),
    _key("feature", sa.Text),
    _column("until", sa.Double),
    _column("who", sa.Text),
    _column("note", sa.Text),
)

# Each closed window's rows. `expected_rows` is null, and `status` is `no_data`, until there is a forecast.
volumes = sa.Table(
    "volumes",
    metadata,
    _key("history_id", sa.Integer),
    _key("window_start", sa.BigInteger),
    _column("rows", sa.BigInteger),
    _column("expected_rows", sa.BigInteger, nullable=True),
    _column("status", sa.Text),
    sqlite_with_rowid=False,
)

# In this table and the next, the `feature_id` 0 stands for the monitor's row counts.
tracking = sa.Table(
    "tracking",
    metadata,
    _key("history_id", sa.Integer),
    _key("feature_id", sa.Integer),
    _column("since", sa.BigInteger),
    _column("through", sa.BigInteger),
    _column("settings", sa.Text),
    _column("changed_from", sa.BigInteger, nullable=True),
)

alert_states = sa.Table(
    "alert_states",
    metadata,
    _key("history_id", sa.Integer),
    _key("feature_id", sa.Integer),
    _key("segment", sa.Integer),
    _key("window_start", sa.BigInteger),
    _key("step", sa.Integer),
    _column("fired", sa.BigInteger, nullable=True),
    _column("held_from", sa.BigInteger, nullable=True),
    _column("state", sa.JSON),
)

alerts = sa.Table(
    "alerts",
    metadata,
    _key("monitor", sa.Text),
    _key("name", sa.Text),
    _key("feature", sa.Text),
    _key("segment", sa.Text),
    _column("state", sa.JSON(none_as_null=True), nullable=True),
    # What receivers were told, while the alert fires.
    _column("notice", sa.JSON(none_as_null=True), nullable=True),
)

# A message stays until it is delivered; one that was refused for good stays with the reason.
outbox = sa.Table(
    "outbox",
    metadata,
    _id(),
    _column("receiver", sa.Text, index=True),
    _column("monitor", sa.Text),
    _column("created", sa.Double),
    _column("notices", sa.JSON),
    _column("refusal", sa.Text, nullable=True),
    _column("reached", sa.JSON, server_default="[]"),
    sqlite_autoincrement=True,
)
