"""The store's public views, which are made anew with each format.

A new column comes last, so that PostgreSQL keeps a view's grants and users' own views of it.
"""

import sqlalchemy as sa

_VIEWS = {
    "driftmon_results": """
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
""",
    "driftmon_bins": """
SELECT h.monitor, f.name AS feature, {start} AS window_start, {end} AS window_end, {place} AS position,
       {0} AS label, {1} AS current, {2} AS baseline, {3} AS current_share, {4} AS baseline_share, {5} AS contribution
FROM histories h
JOIN features f ON f.history_id = h.id
JOIN details d ON d.feature_id = f.id
JOIN windows w ON w.history_id = h.id AND w.window_start = d.window_start
CROSS JOIN {bins}
WHERE h.shown AND f.shown
""",
    "driftmon_volumes": """
SELECT h.monitor, {start} AS window_start, {end} AS window_end, v.rows, v.expected_rows, v.status
FROM histories h
JOIN volumes v ON v.history_id = h.id
JOIN windows w ON w.history_id = h.id AND w.window_start = v.window_start
WHERE h.shown AND v.expected_rows IS NOT NULL
""",
}


def replace_views(db: sa.Connection) -> None:
    """Create the views, in place of any that an earlier format had."""
    if db.dialect.name == "sqlite":
        statements = ["DROP VIEW IF EXISTS {name}", "CREATE VIEW {name} AS {query}"]
        time = "strftime('%Y-%m-%dT%H:%M:%SZ', w.window_{}, 'unixepoch')"
        parts = {"bins": "json_each(d.bins) b", "place": "b.key + 1"}
        fields = [f"json_extract(b.value, '$[{field}]')" for field in range(6)]
    else:
        statements = ["CREATE OR REPLACE VIEW {name} AS {query}"]
        time = "to_timestamp(w.window_{})"
        parts = {
            "bins": "json_array_elements(CAST(d.bins AS json)) WITH ORDINALITY AS b(value, place)",
            "place": "b.place",
        }
        fields = ["b.value ->> 0", *(f"CAST(b.value ->> {field} AS double precision)" for field in range(1, 6))]
    for name, view in _VIEWS.items():
        query = view.format(*fields, start=time.format("start"), end=time.format("end"), **parts)
        for statement in statements:
            db.execute(sa.text(statement.format(name=name, query=query)))
