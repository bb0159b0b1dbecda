"""Tables and queries as a source: the database does the counting, and only counts and a sample leave it."""

from driftmon.sources.sql.table import SqlTableSource

__all__ = ["SqlTableSource"]
