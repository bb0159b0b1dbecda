"""Reading and writing a table's rows as dataclasses whose fields are named as its columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

Record = TypeVar("Record")


class Records(Generic[Record]):
    """The rows of one table, as records of one kind.

    Statements are built once: building one costs more than running it, and an idle run does little else.
    """

    def __init__(self, table: sa.Table, kind: Callable[..., Record], *, before: str | None = None) -> None:
        """With `before`, that field and those after it are not read, and keep their defaults."""
        self.table = table
        self.kind = kind
        names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
        self._names = names[: names.index(before)] if before else names
        self._select = cache(self._build_select)

    def find(self, db: sa.Connection, **equal: Any) -> list[Record]:
        """Return the records whose fields have these values, in the order of the primary key."""
        return [self.kind(*row) for row in db.execute(self._select(tuple(equal)), equal).all()]

    def add(self, db: sa.Connection, record: Record) -> None:
        """Insert a record, and give it its `id`."""
        values = {name: value for name, value in vars(record).items() if name != "id"}
        vars(record)["id"] = insert(db, self.table, values)

    def save(self, db: sa.Connection, records: Iterable[Record]) -> None:
        """Store records, in place of any with the same keys."""
        upsert(db, self.table, [vars(record) for record in records])

    def remove(self, db: sa.Connection, records: Iterable[Record]) -> None:
        """Delete records."""
        keys = [{key.name: getattr(record, key.name) for key in self.table.primary_key} for record in records]
        remove(db, self.table, keys)

    def _build_select(self, names: tuple[str, ...]) -> sa.Select[Any]:
        columns = self.table.c
        matches = [columns[name] == sa.bindparam(name) for name in names]
        return sa.select(*(columns[name] for name in self._names)).where(*matches).order_by(*self.table.primary_key)


def insert(db: sa.Connection, table: sa.Table, row: Mapping[str, Any]) -> int:
    """Insert a row, and return the id that the database gave it."""
    new_id: int = db.execute(_insert(table), row).scalar_one()
    return new_id


def upsert(db: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Store rows, in place of any with the same keys."""
    if rows:
        db.execute(_upsert(db.dialect.name, table), rows)


def upsert_tuples(db: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Do as `upsert` does for many rows of numbers, text and bytes, which are given in the order of the columns."""
    if db.dialect.name != "sqlite":
        names = table.c.keys()
        upsert(db, table, [dict(zip(names, row, strict=True)) for row in rows])
    elif rows:
        # SQLite's driver takes these as they are, and SQLAlchemy's work on each row would cost more than storing it.
        db.exec_driver_sql(_sqlite_upsert(table), list(rows))


def remove(db: sa.Connection, table: sa.Table, keys: Sequence[Mapping[str, Any]]) -> None:
    """Delete the rows that have these primary keys."""
    if keys:
        db.execute(table.delete().where(*(key == sa.bindparam(key.name) for key in table.primary_key)), keys)


@cache
def _insert(table: sa.Table) -> sa.Executable:
    return table.insert().returning(table.c.id)


@cache
def _sqlite_upsert(table: sa.Table) -> str:
    return str(_upsert("sqlite", table).compile(dialect=import_module("sqlalchemy.dialects.sqlite").dialect()))


@cache
def _upsert(dialect: str, table: sa.Table) -> sa.Insert:
    plain = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    others = {column.name: plain.excluded[column.name] for column in table.c if not column.primary_key}
    statement: sa.Insert = plain.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)
    return statement
