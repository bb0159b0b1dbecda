"""DuckDB by hand: deciles from a sample, then one query that counts every histogram in one scan and works out KL.

Grouping sets over CASE are quicker here than `histogram()`, a sum of comparisons, or a query for each feature.
"""

import duckdb
from peers.job import ALL_ROWS, Job, Verdict, write_verdicts

DECILES = [step / 10 for step in range(1, 10)]
QUERY = """
WITH binned AS (
    SELECT {time}::DATE AS day, {segment} AS segment, {bins} FROM read_parquet($path)
), cells AS (
    SELECT day, segment, CASE {names} END AS feature, coalesce({labels}, '(missing)') AS bin, count(*) AS n
    FROM binned GROUP BY day, segment, GROUPING SETS ({features})
), counts AS (
    SELECT day, coalesce(segment, $all_rows) AS segment, feature, bin, sum(n) AS n
    FROM cells GROUP BY day, feature, bin, ROLLUP (cells.segment)
), baseline AS (
    SELECT segment, feature, bin, sum(n) / sum(sum(n)) OVER (PARTITION BY segment, feature) AS q
    FROM counts WHERE day <= $last_day::DATE GROUP BY segment, feature, bin
), later AS (
    SELECT *, n / sum(n) OVER (PARTITION BY day, segment, feature) AS p FROM counts WHERE day > $last_day::DATE
)
SELECT day::TEXT, feature, sum(p * ln(p / coalesce(q, 1e-9))) > 0.05, segment
FROM later LEFT JOIN baseline USING (segment, feature, bin) GROUP BY day, feature, segment
"""


def bin_of(name, edges):
    below = " ".join(f"WHEN {name} < {edge:.9e} THEN {place}" for place, edge in enumerate(sorted(set(edges))))
    return f"CASE {below} WHEN {name} IS NOT NULL THEN {len(edges)} END::UTINYINT AS {name}"


def verdicts(job):
    deciles = ", ".join(f"quantile_disc({name}, {DECILES})" for name in job.numbers)
    edges = duckdb.execute(f"SELECT {deciles} FROM (FROM '{job.path}' LIMIT 50000)").fetchone()
    query = QUERY.format(
        time=job.time,
        segment=job.segment,
        bins=", ".join([*map(bin_of, job.numbers, edges), *job.categories]),
        names=" ".join(f"WHEN grouping({name}) = 0 THEN '{name}'" for name in job.features),
        labels=", ".join(f"{name}::TEXT" for name in job.features),
        features=", ".join(job.features),
    )
    rows = duckdb.execute(query, {"path": job.path, "last_day": job.last_day, "all_rows": ALL_ROWS}).fetchall()
    return map(Verdict._make, rows)


if __name__ == "__main__":
    write_verdicts(verdicts(Job.load()))
