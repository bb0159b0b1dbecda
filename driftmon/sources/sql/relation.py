"""The table or query that a monitor reads: how SQL names it, and its columns."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.config import SqlSource
from driftmon.errors import SourceError
from driftmon.sources.names import find_column, no_such_column
from driftmon.sources.sql.columns import TEXTS, ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import verbatim
from driftmon.sources.sql.fetched import shows_decimal_commas
from driftmon.sources.sql.session import Session

ALIAS = "source_rows"
_FIRST_VALUES = 1000
_PART_OF_A_NAME = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\]|([^.]+)')
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_ESCAPED = r"'(?:[^'\\]|\\.)*'"


class Relation:
    """All rows of a source's `table` or `query`."""

    def __init__(self, config: SqlSource, session: Session) -> None:
        self.config = config
        self.session = session
        self.dialect = session.dialect
        self.is_table = config.table is not None
        # How messages name it.
        self.place = f"the table {config.table}" if self.is_table else "the query"
        self._first_values: dict[SqlColumn, list[Any]] = {}
        self._case_checked: set[SqlColumn] = set()

    @cached_property
    def sql(self) -> str:
        """Return what follows FROM."""
        if self.config.table is None:
            query = one_statement(self.config.query or "", self.dialect.backslash_escapes)
            # The line break ends a comment on the query's last line.
            return f"(\n{query}\n) {ALIAS}"
        preparer = self.session.compiler.identifier_preparer
        parts = []
        for *quoted, bare in _PART_OF_A_NAME.findall(self.config.table):
            if bare:
                parts.append(preparer.quote(bare.strip()))
            else:
                parts.append(preparer.quote_identifier("".join(quoted).replace('""', '"')))
        table = ".".join(parts)
        return f"{table} {ALIAS}" if self.dialect.aliases_hide_columns else table

    @cached_property
    def columns(self) -> dict[str, SqlColumn]:
        """Return the columns by name, a struct's fields as `a.b`."""
        return {column.name: column for column in self._columns_of(None, "")}

    def select(self, *columns: Expression) -> Select:
        """Return a query for these expressions, from all rows."""
        return sa.select(*columns).select_from(verbatim(self.sql))

    def find(self, names: Sequence[str]) -> SqlColumn | None:
        """Return the column with the first of these names that is there. Samples and counts both look here."""
        name = find_column(names, self.columns)
        if name is None:
            return None
        column = self.columns[name]
        if self.dialect.may_ignore_case and column.type in TEXTS and column not in self._case_checked:
            self._check_case(column)
        return column

    def require(self, name: str) -> SqlColumn:
        """Return a column, or raise an error that suggests another name."""
        column = self.find([name])
        if column is None:
            raise SourceError(no_such_column(name, self.columns, f"T{self.place[1:]}"))
        return column

    def place_of(self, column: SqlColumn) -> str:
        """Return how messages name a column."""
        return f"{column.name!r} in {self.place}"

    def first_values(self, column: SqlColumn) -> list[Any]:
        """Return enough of a column's values to show how they are written."""
        if column not in self._first_values:
            filled = self.select(column.expression).where(column.expression.is_not(None))
            self._first_values[column] = [value for (value,) in self.session.rows(filled.limit(_FIRST_VALUES))]
        return self._first_values[column]

    def has_decimal_commas(self, column: SqlColumn) -> bool:
        """Return whether a column's first values, such as 2,5, show that its 1,234 is little more than one."""
        return column.type in TEXTS and shows_decimal_commas(self.first_values(column))

    def _check_case(self, column: SqlColumn) -> None:
        """Raise if the column's collation would make one label of two. No row is read."""
        # A constant takes on the collation of the column that it stands in for.
        letter = sa.func.coalesce(sa.func.max(column.expression), "a")
        query = self.select(sa.case((letter == "A", 1), else_=0)).where(sa.literal(1) == 0)
        ((ignores_case,),) = self.session.rows(self.session.render(query))
        if ignores_case:
            raise SourceError(
                f"The column {self.place_of(column)} ignores letter case, so its labels would be miscounted."
                " Give it a binary collation in a `query`."
            )
        self._case_checked.add(column)

    def _columns_of(self, struct: str | None, name_prefix: str) -> Iterator[SqlColumn]:
        """Yield the columns of the relation or of one struct, and in place of each struct its fields."""
        dialect = self.dialect
        query = self.select(sa.literal_column("*" if struct is None else dialect.members(struct)))
        for name, type_name in dialect.describe(self.session, query):
            sql = self.session.compiler.identifier_preparer.quote_identifier(name)
            if struct is not None:
                sql = dialect.member(struct, sql)
            elif dialect.aliases_hide_columns:
                sql = f"{ALIAS}.{sql}"
            known = self._known_type(type_name)
            if known is ColumnType.STRUCT:
                yield from self._columns_of(sql, f"{name_prefix}{name}.")
            else:
                yield dialect.column(name_prefix + name, sa.literal_column(sql), type_name, known)

    def _known_type(self, type_name: str) -> ColumnType | None:
        for pattern, column_type in self.dialect.column_types.items():
            if re.fullmatch(pattern, type_name, re.IGNORECASE | re.DOTALL):
                return column_type
        return None


def one_statement(query: str, backslash_escapes: bool) -> str:
    """Return a query without its closing semicolon, which a subquery cannot have, or the comments after that."""
    if backslash_escapes:
        comment = rf"{_COMMENT}|#[^\n]*"
        quoted = rf"{_ESCAPED}|{_QUOTED}"
    else:
        comment = _COMMENT
        quoted = rf"\b[eE]{_ESCAPED}|{_QUOTED}|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"
    tokens = re.finditer(f"{comment}|{quoted}|;", query, re.DOTALL)
    end = next((token.start() for token in tokens if token[0] == ";"), len(query))
    rest = re.sub(comment, "", query[end:], flags=re.DOTALL)
    if rest.replace(";", "").strip():
        raise SourceError("The `query` holds more than one statement. Keep only the SELECT.")
    return query[:end].strip()
