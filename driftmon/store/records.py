"""Reading and writing a table's rows as dataclasses with the same fields."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cache
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

Record = TypeVar("Record")


class Records(Generic[Record]):
    """Statements are built once: building one costs more than running it, and an idle run does little else."""

    def __init__(self, table: sa.Table, kind: Callable[..., Record], *, before: str | None = None) -> None:
        """With `before`, that field and those after it are not read, and keep their defaults."""
        self.table, self.kind = table, kind
        names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
        self._names = names[: names.index(before)] if before else names
        self._select = cache(self._build_select)

    def find(self, db: sa.Connection, **equal: Any) -> list[Record]:
        """In the order of the primary key."""
        return [self.kind(*row) for row in db.execute(self._select(tuple(equal)), equal).all()]

    def add(self, db: sa.Connection, record: Record) -> None:
        """Inserts a record, and gives it its `id`."""
        values = {name: value for name, value in vars(record).items() if name != "id"}
        vars(record)["id"] = db.scalar(self.table.insert().returning(self.table.c.id), values)

    def save(self, db: sa.Connection, records: Iterable[Record]) -> None:
        upsert(db, self.table, [vars(record) for record in records])

    def _build_select(self, names: tuple[str, ...]) -> sa.Select[Any]:
        columns = self.table.c
        matches = [columns[name] == sa.bindparam(name) for name in names]
        return sa.select(*(columns[name] for name in self._names)).where(*matches).order_by(*self.table.primary_key)


def upsert(db: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        db.execute(_upsert(db.dialect.name, table), rows)


def remove(db: sa.Connection, table: sa.Table, keys: list[dict[str, Any]]) -> None:
    """Each of `keys` gives a row's primary key."""
    if keys:
        db.execute(table.delete().where(*(key == sa.bindparam(key.name) for key in table.primary_key)), keys)


@cache
def _upsert(dialect: str, table: sa.Table) -> sa.Insert:
    from importlib import import_module

    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    others = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
    statement: sa.Insert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)
    return statement
