"""A compiler for SQL that quotes names in backticks and escapes text with backslashes.

Spark and ClickHouse get this in place of their drivers' own, which lose dots in names or leave backslashes unescaped.
"""

from typing import Any

from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql.compiler import IdentifierPreparer, SQLCompiler


class _BacktickNames(IdentifierPreparer):
    def __init__(self, dialect: "BacktickCompiler") -> None:
        super().__init__(dialect, initial_quote="`", escape_quote="`")
        self._escapes_names = dialect.escapes_names

    def quote_identifier(self, value: str) -> str:
        return super().quote_identifier(value.replace("\\", "\\\\") if self._escapes_names else value)


class _BackslashText(SQLCompiler):
    def render_literal_value(self, value: Any, type_: Any) -> str:
        if not isinstance(value, str):
            return super().render_literal_value(value, type_)
        escaped = value.replace("\\", "\\\\").replace("'", "\\'")
        return f"'{escaped}'"


class BacktickCompiler(DefaultDialect):
    """Renders statements. `escapes_names` says that a backslash is an escape between backticks too."""

    statement_compiler = _BackslashText
    preparer = _BacktickNames  # type: ignore[assignment]
    supports_native_boolean = True

    def __init__(self, *, escapes_names: bool) -> None:
        self.escapes_names = escapes_names
        super().__init__(paramstyle="named")
