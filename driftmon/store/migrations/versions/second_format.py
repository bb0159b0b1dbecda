"""The format of 0.2.0. It only adds, so every stored row stands as it is."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

RESULTS_VIEW = """
{create} VIEW driftmon_results AS
SELECT h.monitor, f.name AS feature, s.label AS segment, {start} AS window_start, {end} AS window_end, w.provisional,
       r.status, r.kl, r.measure, r.score, r.threshold, r.threshold_from, r.rows, r.baseline_rows, r.missing_ratio,
       d.summary, r.signal
FROM histories h
JOIN features f ON f.history_id = h.id
JOIN results r ON r.feature_id = f.id
JOIN windows w ON w.history_id = h.id AND w.window_start = r.window_start
JOIN segments s ON s.history_id = h.id AND s.segment = r.segment
LEFT JOIN details d ON d.feature_id = f.id AND d.window_start = r.window_start AND r.segment = 0
WHERE h.shown AND f.shown
"""


def upgrade() -> None:
    """Bring a store from the first format to this one."""
    _add_columns()
    _create_tables()
    _replace_views()


def _add_columns() -> None:
    """Add columns. Each is nullable, or has a `server_default` for the rows that are there."""
    op.add_column("features", sa.Column("question", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("features", sa.Column("steps_seen", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("histories", sa.Column("windows_left", sa.BigInteger(), nullable=True))
    op.add_column("histories", sa.Column("piece_windows", sa.BigInteger(), nullable=True))
    op.add_column("results", sa.Column("signal", sa.Text(), nullable=True))
    op.add_column("revisions", sa.Column("signal", sa.Text(), nullable=True))
    op.add_column("histories", sa.Column("values_seen", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("windows", sa.Column("grew", sa.BigInteger(), nullable=True))
    op.add_column("monitors", sa.Column("failing_since", sa.Double(), nullable=True))
    op.add_column("monitors", sa.Column("last_failure", sa.Double(), nullable=True))
    op.add_column("monitors", sa.Column("withheld", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("monitors", sa.Column("unmuted", sa.Double(), nullable=False, server_default="0"))
    op.add_column("outbox", sa.Column("reached", sa.JSON(), nullable=False, server_default="[]"))


def _create_tables() -> None:
    op.create_table(
        "mutes",
        sa.Column("monitor", sa.Text(), primary_key=True),
        sa.Column("feature", sa.Text(), primary_key=True),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
    )


def _replace_views() -> None:
    """Replace views. New columns come last, so that PostgreSQL keeps their grants and users' views of them."""
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW driftmon_results")
        create = "CREATE"
        time = "strftime('%Y-%m-%dT%H:%M:%SZ', w.window_{}, 'unixepoch')"
    else:
        create = "CREATE OR REPLACE"
        time = "to_timestamp(w.window_{})"
    op.execute(RESULTS_VIEW.format(create=create, start=time.format("start"), end=time.format("end")))
