import importlib.util
import os

import pytest

from driftmon.sources.sql.dialects import DIALECTS

pytest.register_assert_rewrite("tests.sources.sql.databases")
from tests.sources.sql.databases import Database  # noqa: E402

ENGINES = ["sqlite", "duckdb", "postgres", "mariadb", "mysql", "trino", "clickhouse", "spark"]
# Engines that only a `make` target of their own installs, each with its package.
HEAVY_ENGINES = {"clickhouse": "chdb", "spark": "pyspark"}


def pytest_collection_modifyitems(config, items):
    """CI skips nothing, so there the tests of a heavy engine are left to its own target."""
    absent = {engine for engine, package in HEAVY_ENGINES.items() if not importlib.util.find_spec(package)}

    def needs_absent(item):
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        named = {*getattr(item, "fixturenames", ()), *(each for each in given if isinstance(each, str))}
        return item.path.parent.name == "sql" and any(name.startswith(tuple(absent)) for name in named)

    if os.environ.get("CI"):
        config.hook.pytest_deselected(items=list(filter(needs_absent, items)))
        items[:] = [item for item in items if not needs_absent(item)]


@pytest.fixture
def open_database(request, tmp_path, monkeypatch):
    def opened(engine):
        if engine == "portable":
            # PostgreSQL stands in for a database that driftmon has no dialect for.
            monkeypatch.delitem(DIALECTS, "postgresql")
            return Database("postgres", request.getfixturevalue("postgres"), tmp_path)
        in_a_file = engine in ("sqlite", "duckdb")
        url = f"{engine}:///{tmp_path / 'source.db'}" if in_a_file else request.getfixturevalue(engine)
        return Database(engine, url, tmp_path)

    return opened


@pytest.fixture(params=ENGINES)
def database(request, open_database):
    """An empty database of each engine."""
    return open_database(request.param)


@pytest.fixture(params=[*ENGINES, "portable"])
def any_database(request, open_database):
    return open_database(request.param)


@pytest.fixture(params=["duckdb", "postgres", "trino", "clickhouse", "spark"])
def database_with_lists(request, open_database):
    return open_database(request.param)
