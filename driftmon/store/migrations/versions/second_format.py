"""The format of 0.2.0. It only adds, but for what alerts remember, which moves to tables of its own."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# The first of an unbroken run of drifting results, after any acceptance. A first run of 0.1.0 judged only the newest
# window, and so held a moving baseline that had already taken in the change's first windows.
_DRIFT_BEGAN = sa.text("""
WITH own AS (
    SELECT window_start, status FROM results
    WHERE feature_id = :feature_id AND segment = :segment AND window_start <= :until
), breaks AS (
    SELECT window_start FROM own WHERE status <> 'drift'
    UNION ALL
    SELECT window_start FROM acceptances
    WHERE history_id = :history_id AND feature = :feature AND undone IS NULL AND window_start <= :until
)
SELECT min(window_start) FROM own
WHERE NOT EXISTS (SELECT 1 FROM breaks) OR window_start > (SELECT max(window_start) FROM breaks)
""")


def upgrade() -> None:
    """Bring a store from the first format to this one."""
    _add_columns()
    _create_tables()
    _carry_alerts_over()


def _add_columns() -> None:
    """Add columns. Each is nullable, or has a `server_default` for the rows that are there."""
    op.add_column("features", sa.Column("question", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("features", sa.Column("steps_seen", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("histories", sa.Column("windows_left", sa.BigInteger(), nullable=True))
    op.add_column("histories", sa.Column("piece_windows", sa.BigInteger(), nullable=True))
    op.add_column("results", sa.Column("signal", sa.Text(), nullable=True))
    op.add_column("revisions", sa.Column("signal", sa.Text(), nullable=True))
    op.add_column("histories", sa.Column("values_seen", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("histories", sa.Column("events", sa.JSON(none_as_null=True), nullable=True))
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
    op.create_table(
        "volumes",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("rows", sa.BigInteger(), nullable=False),
        sa.Column("expected_rows", sa.BigInteger(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("history_id", "window_start"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tracking",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("feature_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("through", sa.BigInteger(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("changed_from", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("history_id", "feature_id"),
    )
    op.create_table(
        "alert_states",
        sa.Column("history_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("feature_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("segment", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("window_start", sa.BigInteger(), nullable=False),
        sa.Column("step", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("fired", sa.BigInteger(), nullable=True),
        sa.Column("held_from", sa.BigInteger(), nullable=True),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("history_id", "feature_id", "segment", "window_start", "step"),
    )


def _carry_alerts_over() -> None:
    """Have alerts go on after the windows that they have judged, from the states that they were in."""
    db = op.get_bind()
    op.execute(
        "INSERT INTO tracking (history_id, feature_id, since, through, settings) "
        "SELECT h.id, f.id, h.judged, h.judged, '' FROM histories h JOIN features f ON f.history_id = h.id "
        "WHERE h.judged IS NOT NULL "
        "UNION ALL SELECT id, 0, judged, judged, '' FROM histories WHERE judged IS NOT NULL"
    )
    metadata = sa.MetaData()
    names = ("alerts", "alert_states", "features", "segments")
    alerts, states, features, segments = (sa.Table(name, metadata, autoload_with=db) for name in names)
    for alert in db.execute(sa.select(alerts).where(alerts.c.state.is_not(None))).all():
        history_id = int(alert.state["under"].partition("/")[0])
        feature = sa.select(features.c.id).filter_by(history_id=history_id, name=alert.feature, shown=True)
        segment = sa.select(segments.c.segment).filter_by(history_id=history_id, label=alert.segment)
        key = {"history_id": history_id, "feature_id": db.scalar(feature), "segment": db.scalar(segment)}
        row = _state_row(alert.state["now"], alert.state["window"])
        if None not in key.values():
            if row["fired"] is not None:
                began = db.scalar(_DRIFT_BEGAN, {**key, "feature": alert.feature, "until": row["held_from"]})
                row["held_from"] = row["state"]["held_from"] = row["held_from"] if began is None else began
            db.execute(states.insert(), key | row)
        own = [alerts.c[column.name] == getattr(alert, column.name) for column in alerts.primary_key]
        if alert.notice:
            db.execute(alerts.update().where(*own).values(state={"held_from": row["held_from"]}))
        else:
            db.execute(alerts.delete().where(*own))


def _state_row(old: dict[str, Any], window: int) -> dict[str, Any]:
    """Return the row of `alert_states` for the state that a drift alert of 0.1.0 had after a window."""
    held_from = next(each for each in (old["held_from"], old["unseen_from"], window) if each is not None)
    state = {"held_from": held_from, "streak": 0, "fired": None, "told": None, "ended": None, "dormant": None}
    # Step 0 stands if its window is scored again, and step 1 is then worked out anew.
    step = 0
    if old["firing"]:
        state |= {"fired": held_from, "told": [window, 0, [], False]}
        window = held_from
    elif old["streak"]:
        state["streak"] = old["streak"]
        step = 1
    else:
        state |= {"ended": window, "dormant": None if old["unseen_from"] is None else "preexisting"}
    return {"window_start": window, "step": step, "fired": state["fired"], "held_from": held_from, "state": state}
