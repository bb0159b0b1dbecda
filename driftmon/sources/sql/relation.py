"""The table or query that a monitor reads: how SQL names it, and its columns."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.config import SqlSource
from driftmon.errors import SourceError
from driftmon.sources.names import find_column, no_such_column
from driftmon.sources.sql.dialects.portable import verbatim
from driftmon.sources.sql.fields import Expression, Field, Select, Storage
from driftmon.sources.sql.session import Session

_VALUES_TO_GO_BY = 1000
_PART_OF_A_NAME = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\]|([^.]+)')
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_ESCAPED = r"'(?:[^'\\]|\\.)*'"


class Relation:
    def __init__(self, config: SqlSource, session: Session) -> None:
        self.config, self.session, self.dialect = config, session, session.dialect
        self.is_table = config.table is not None
        self.place = f"the table {config.table}" if self.is_table else "the query"
        self._first_values: dict[Field, list[Any]] = {}

    @cached_property
    def sql(self) -> str:
        """What follows FROM."""
        if self.config.table is None:
            # The line break ends a comment on the query's last line.
            return f"(\n{one_statement(self.config.query or '', self.dialect.backslash_escapes)}\n) source_rows"
        names = self.session.compiler.identifier_preparer
        return ".".join(
            names.quote(bare.strip()) if bare else names.quote_identifier("".join(quoted).replace('""', '"'))
            for *quoted, bare in _PART_OF_A_NAME.findall(self.config.table)
        )

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for field in self._fields_of("*", "", "")}

    def select(self, *columns: Expression) -> Select:
        return sa.select(*columns).select_from(verbatim(self.sql))

    def find(self, names: Sequence[str]) -> Field | None:
        name = find_column(names, self.fields)
        return None if name is None else self.fields[name]

    def require(self, name: str) -> Field:
        field = self.find([name])
        if field is None:
            raise SourceError(no_such_column(name, self.fields, f"T{self.place[1:]}"))
        return field

    def place_of(self, field: Field) -> str:
        return f"{field.name!r} in {self.place}"

    def first_values(self, field: Field) -> list[Any]:
        """Enough to show how the column's values are written."""
        if field not in self._first_values:
            filled = self.select(field.column).where(field.column.is_not(None)).limit(_VALUES_TO_GO_BY)
            self._first_values[field] = [value for (value,) in self.session.rows(filled)]
        return self._first_values[field]

    def _fields_of(self, selected: str, name_prefix: str, sql_prefix: str) -> Iterator[Field]:
        columns = self.select(sa.literal_column(selected))
        description = self.session.execute(columns.limit(0))
        type_names = self.dialect.type_names(self.session, columns, description)
        for (name, *_), type_name in zip(description, type_names, strict=True):
            sql = sql_prefix + self.session.compiler.identifier_preparer.quote_identifier(name)
            storage = self._storage(type_name)
            if storage is Storage.STRUCT:
                yield from self._fields_of(self.dialect.members(sql), f"{name_prefix}{name}.", f"({sql}).")
            else:
                yield self.dialect.field(name_prefix + name, sa.literal_column(sql), type_name, storage)

    def _storage(self, type_name: str) -> Storage | None:
        storages = self.dialect.storages
        return next((storages[each] for each in storages if re.fullmatch(each, type_name, re.I | re.S)), None)


def one_statement(query: str, backslash_escapes: bool) -> str:
    """The query without its closing semicolon, which a subquery cannot have, and without the comments after that."""
    if backslash_escapes:
        comment, quoted = rf"{_COMMENT}|#[^\n]*", rf"{_ESCAPED}|{_QUOTED}"
    else:
        comment, quoted = _COMMENT, rf"\b[eE]{_ESCAPED}|{_QUOTED}|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"
    tokens = re.finditer(f"{comment}|{quoted}|;", query, re.DOTALL)
    end = next((token.start() for token in tokens if token[0] == ";"), len(query))
    if re.sub(comment, "", query[end:], flags=re.DOTALL).replace(";", "").strip():
        raise SourceError("The `query` holds more than one statement. Keep only the SELECT.")
    return query[:end].strip()
