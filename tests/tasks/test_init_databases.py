"""`init` on a whole database."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from driftmon.config import load
from tests.servers import execute


def save(url, name, schema=None, **columns):
    rng = np.random.default_rng(1)
    days = pd.date_range("2024-01-01", periods=10).repeat(250)
    frame = pd.DataFrame(columns or {"at": days, "amount": rng.normal(size=len(days))})
    frame.to_sql(name, sa.create_engine(url, poolclass=sa.NullPool), schema=schema, index=False)


def tables_by_monitor(project):
    return {monitor.name: monitor.source.table for monitor in load(project.config).monitors}


def test_each_table_with_times_gets_a_monitor_and_the_others_a_comment(project):
    url = f"sqlite:///{project.folder / 'shop.db'}"
    for name in ("orders", "Orders!", "v1.2 sales"):
        save(url, name)
    save(url, "regions\nmonitors:", name_=["north", "south"] * 20)
    execute(url, "CREATE TABLE unused (at DATE)", "CREATE VIEW broken AS SELECT * FROM gone")
    project.cli("init", "shop.db")
    assert tables_by_monitor(project) == {"2_sales": '"v1.2 sales"', "orders": "Orders!", "orders_2": "orders"}
    text = project.config.read_text("utf-8")
    for comment in ("regionsmonitors:: No column dates", "unused: The source has no rows", "broken: SQLite at"):
        assert f"#   {comment}" in text
    project.cli("run", "--once")
    assert {result["monitor"] for result in project.results("history")} == {"2_sales", "orders", "orders_2"}


def test_postgres_gives_the_tables_of_every_schema_but_no_partitions(project, postgres):
    execute(
        postgres,
        'CREATE SCHEMA "Sales"',
        "CREATE TABLE visits (at timestamp, amount float8) PARTITION BY RANGE (at)",
        "CREATE TABLE all_visits PARTITION OF visits DEFAULT",
    )
    save(postgres, "orders", "Sales")
    execute(postgres, 'INSERT INTO visits SELECT * FROM "Sales".orders')
    project.cli("init", postgres)
    assert tables_by_monitor(project) == {"orders": '"Sales".orders', "visits": "visits"}


def test_a_database_without_a_fit_table_asks_for_one(project):
    save(f"sqlite:///{project.folder / 'shop.db'}", "regions", region=["north", "south"] * 20)
    ended = project.cli("init", "shop.db", status=2)
    assert "--table" in ended.err
    assert "regions: No column dates its rows." in " ".join(ended.err.split())
    assert not project.config.exists()
