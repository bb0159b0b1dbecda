"""The store: SQLAlchemy tables, their migrations, and a module of reads and writes for each kind of record."""

from driftmon.store.database import Store

__all__ = ["Store"]
