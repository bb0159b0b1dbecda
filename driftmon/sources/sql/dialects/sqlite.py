"""SQLite, in which any column can hold numbers and text."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from driftmon.sources.sql.dialects.portable import CONNECT_SECONDS, PADDING, Dialect
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session


class Sqlite(Dialect):
    title = "SQLite"
    is_file = True
    row_key = "_rowid_"

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        name = url.database or ":memory:"
        uri = name if name.startswith("file:") or name == ":memory:" else Path(name).absolute().as_uri()
        read_only = url.set(database=uri).update_query_dict({} if uri == ":memory:" else {"mode": "ro", "uri": "true"})
        options = {"check_same_thread": False, "isolation_level": None, "timeout": CONNECT_SECONDS}
        return sa.create_engine(read_only, poolclass=sa.NullPool, connect_args=options)

    def begin(self, session: Session) -> None:
        # In any other mode, a transaction would lock the file's writers out for the whole run.
        if session.rows("PRAGMA journal_mode")[0][0] == "wal":
            session.execute("BEGIN")

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.interrupt()

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        # The driver hides declared types, but those of a view show. A temporary one never touches the file.
        session.execute(f"CREATE TEMP VIEW driftmon_columns AS {session.render(columns)}")
        return [name for (name,) in session.rows("SELECT type FROM pragma_table_info('driftmon_columns')")]

    def field(self, name: str, column: Expression, type_name: str, storage: Storage | None) -> Field:
        return Field(name, column, Storage.MIXED, flag="bool" in type_name.lower())

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "binary")

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, sa.func.char(*PADDING))

    def position(self, text: Expression, character: str) -> Expression:
        return sa.func.instr(text, character)

    def is_number(self, text: Expression) -> Expression:
        # A cast makes a number of anything, but a comparison converts text only if all of it is a number.
        return sa.cast(text, sa.Numeric) == text

    def double(self, number: float) -> Expression:
        # Older releases can miss the last bit of a number that is written with the fewest digits.
        return sa.literal_column(f"{number:.17g}")

    def quotient(self, number: Expression, divisor: int) -> Expression:
        # Not every build has floor().
        return sa.cast(number.op("/", precedence=8)(divisor), sa.Integer)
