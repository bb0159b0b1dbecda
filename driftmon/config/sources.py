"""Where a monitor's rows come from."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from driftmon.config.locations import DatabaseUrl, FilePattern, is_database_url
from driftmon.config.values import Many, Model, Secret, Text


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("is not a text encoding, such as utf-8, cp1252 or utf-16.") from None
    return name


Where = dict[Text, Annotated[Many[str | None], Field(min_length=1)]]
_WHERE = "Keeps the rows whose columns hold these values: `{country: [NO, SE]}`. `null` keeps missing ones."


class FileSource(Model):
    """Parquet, CSV, TSV, JSON Lines, xlsx, SPSS or Stata files."""

    path: FilePattern = Field(
        min_length=1,
        description="A file, folder or glob, local or on `s3://`. A `{name}` in it, as in `survey_{year}.csv`, "
        "becomes a column, as do folders named `name=value`.",
    )
    encoding: Annotated[str, AfterValidator(_encoding)] = Field(
        default="utf-8", description="The encoding of text files."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where a file leaves it in doubt."
    )
    sheet: Text | None = Field(default=None, description="The name of the sheet to read in a workbook.")
    skip_rows: int = Field(
        default=0, ge=0, le=1000, description="Rows to drop below the header, such as question texts."
    )
    rename: dict[Text, Text] = Field(
        default={},
        description="Gives columns their present names, by a former name or a question's text: `{Area: Region}`.",
    )
    where: Where = Field(default={}, description=_WHERE)

    # Whether every look at it costs a query, so that it is looked at seldom and counted in short pieces.
    is_queried: ClassVar[bool] = False

    @property
    def selection(self) -> list[object]:
        """The settings beside `where` that decide which rows it gives. A change to them starts another history."""
        return [self.sheet, self.skip_rows]


class SqlSource(Model):
    """A table or query, counted inside its database."""

    url: DatabaseUrl = Field(description="A SQLAlchemy URL: `postgresql://user@host/database`.")
    password: Secret | None = Field(default=None, description="The password, with no need to escape it for a URL.")
    table: Text | None = Field(default=None, description="A table or view, with its schema if needed: `ops.flights`.")
    query: Text | None = Field(default=None, description="A `SELECT` to read in place of `table`.")
    where: Where = Field(default={}, description=_WHERE)

    is_queried: ClassVar[bool] = True

    @property
    def selection(self) -> list[object]:
        """The settings beside `where` that decide which rows it gives. A change to them starts another history."""
        return [self.table or " ".join((self.query or "").split())]


def _read_source(given: Any, info: ValidationInfo) -> Any:
    """Return the model that the keys point to, so that errors speak of that one alone."""
    if isinstance(given, Model):
        return given
    if isinstance(given, str):
        given = {"url" if is_database_url(given) else "path": given}
    if not isinstance(given, dict) or {"path", "url"} <= given.keys():
        raise ValueError("takes either `path`, or `url` with `table` or `query`.")
    is_sql = "path" not in given and given.keys() & {"url", "table", "query", "password"}
    model = SqlSource if is_sql else FileSource
    return model.model_validate(given, context=info.context)


Source = Annotated[
    FileSource | SqlSource, BeforeValidator(_read_source, json_schema_input_type=FileSource | SqlSource | str)
]
