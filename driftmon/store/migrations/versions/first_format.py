"""The first format of the store, with its two public views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

RESULTS_VIEW = """
CREATE VIEW driftmon_results AS
SELECT h.monitor, f.name AS feature, s.label AS segment, {start} AS window_start, {end} AS window_end, w.provisional,
       r.status, r.kl, r.measure, r.score, r.threshold, r.threshold_from, r.rows, r.baseline_rows, r.missing_ratio,
       d.summary
FROM histories h
JOIN features f ON f.history_id = h.id
JOIN results r ON r.feature_id = f.id
JOIN windows w ON w.history_id = h.id AND w.window_start = r.window_start
JOIN segments s ON s.history_id = h.id AND s.segment = r.segment
LEFT JOIN details d ON d.feature_id = f.id AND d.window_start = r.window_start AND r.segment = 0
WHERE h.shown AND f.shown
"""
BINS_VIEW = """
CREATE VIEW driftmon_bins AS
SELECT h.monitor, f.name AS feature, {start} AS window_start, {end} AS window_end, {place} AS position,
       {0} AS label, {1} AS current, {2} AS baseline, {3} AS current_share, {4} AS baseline_share, {5} AS contribution
FROM histories h
JOIN features f ON f.history_id = h.id
JOIN details d ON d.feature_id = f.id
JOIN windows w ON w.history_id = h.id AND w.window_start = d.window_start
CROSS JOIN {bins}
WHERE h.shown AND f.shown
"""


def upgrade() -> None:
    create_tables()
    create_views()


def create_views() -> None:
    if op.get_bind().dialect.name == "sqlite":
        time = "strftime('%Y-%m-%dT%H:%M:%SZ', w.window_{}, 'unixepoch')"
        bins, place = "json_each(d.bins) b", "b.key + 1"
        fields = [f"json_extract(b.value, '$[{field}]')" for field in range(6)]
    else:
        time = "to_timestamp(w.window_{})"
        bins, place = "json_array_elements(CAST(d.bins AS json)) WITH ORDINALITY AS b(value, place)", "b.place"
        fields = ["b.value ->> 0", *(f"CAST(b.value ->> {field} AS double precision)" for field in range(1, 6))]
    for view in (RESULTS_VIEW, BINS_VIEW):
        op.execute(view.format(*fields, start=time.format("start"), end=time.format("end"), bins=bins, place=place))


def create_tables() -> None:
    op.create_table(
        "acceptances",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("history_id", sa.Integer(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("baseline", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("accepted", sa.BigInteger(), nullable=False),
        sa.Column("undone", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_acceptances_history_id"), "acceptances", ["history_id"], unique=False)
    op.create_table(
        "alerts",
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("segment", sa.Text(), nullable=False),
        sa.Column("state", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("notice", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("monitor", "name", "feature", "segment"),
    )
    op.create_table(
        "details",
        sa.Column("feature_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("computed", sa.BigInteger(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("bins", sa.Text(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("feature_id", "window_start"),
    )
    op.create_table(
        "features",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("history_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("parent_id", sa.Integer(), nullable=True),
        sa.Column("option", sa.Text(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.Column("scored_under", sa.Text(), nullable=False),
        sa.Column("scored_through", sa.BigInteger(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("unscored", sa.JSON(), nullable=False),
        sa.Column("pins", sa.JSON(), nullable=False),
        sa.Column("seen", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_features_history_id"), "features", ["history_id"], unique=False)
    op.create_table(
        "grids",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("feature_id", sa.Integer(), nullable=False),
        sa.Column("grid", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_grids_feature_id"), "grids", ["feature_id"], unique=False)
    op.create_table(
        "histories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("calendar", sa.JSON(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("columns", sa.JSON(), nullable=False),
        sa.Column("reference_stamp", sa.Text(), nullable=False),
        sa.Column("judged", sa.BigInteger(), nullable=True),
        sa.Column("judged_under", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("monitor", "identity", name="one_history"),
    )
    op.create_table(
        "monitors",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("runs", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("failures_in_a_row", sa.BigInteger(), nullable=False),
        sa.Column("last_success", sa.Double(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("receivers", sa.JSON(), nullable=False),
        sa.Column("judgements", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "notes",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("reference", sa.Boolean(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("note", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("history_id", "reference", "name"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("receiver", sa.Text(), nullable=False),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("notices", sa.JSON(), nullable=False),
        sa.Column("refusal", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_outbox_receiver"), "outbox", ["receiver"], unique=False)
    op.create_table(
        "requests",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "results",
        sa.Column("feature_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("segment", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("baseline_rows", sa.BigInteger(), nullable=True),
        sa.Column("kl", sa.Double(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("threshold", sa.Double(), nullable=True),
        sa.Column("threshold_from", sa.Text(), nullable=True),
        sa.Column("missing_ratio", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("feature_id", "window_start", "segment"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "revisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("feature_id", sa.Integer(), nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("segment", sa.Integer(), nullable=False),
        sa.Column("computed", sa.BigInteger(), nullable=False),
        sa.Column("replaced", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("baseline_rows", sa.BigInteger(), nullable=True),
        sa.Column("kl", sa.Double(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("threshold", sa.Double(), nullable=True),
        sa.Column("threshold_from", sa.Text(), nullable=True),
        sa.Column("missing_ratio", sa.Double(), nullable=True),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_revisions_feature_id"), "revisions", ["feature_id"], unique=False)
    op.create_table(
        "segments",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("segment", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("history_id", "segment"),
    )
    op.create_table(
        "snapshots",
        sa.Column("feature_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("reference", sa.Boolean(), nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("grid_id", sa.Integer(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("feature_id", "reference", "window_start"),
    )
    op.create_table(
        "windows",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("window_end", sa.BigInteger(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("source_rows", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("files", sa.LargeBinary(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("segments", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("history_id", "window_start"),
        sqlite_with_rowid=False,
    )
