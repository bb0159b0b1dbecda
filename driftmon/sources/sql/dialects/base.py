"""All that driftmon asks of a database, in standard SQL. Each dialect overrides what it does otherwise or faster."""

import string
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar, Protocol

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.columns import ColumnType, Expression, Row, Select, SqlColumn
from driftmon.windows import DAY, HOUR

CONNECT_SECONDS = 10
# A run that waits longer for a locked table fails, which frees its worker for other monitors.
LOCK_SECONDS = 10
CHUNK_ROWS = 5000
# Text that every database reads as Python does, and that cannot overflow a double.
PLAIN_NUMBER = "^ *[-+]?([0-9]{1,30}([.][0-9]{0,30})?|[.][0-9]{1,30})([eE][-+]?[0-9]{1,2})? *$"
# The code points that labels are commonly padded with: space, tab, line feed, carriage return, no-break space.
PADDING = (32, 9, 10, 13, 160)
_KEY_RANGES = 200
# A prime, and its golden section: multiples of the second, modulo the first, spread evenly with no short period.
_MODULUS = 2_147_483_647
_STRIDE = 1_327_217_885
_DAYS_BEFORE_1970 = 719_469


class QueryRunner(Protocol):
    """What a dialect may ask of a connection."""

    def execute(self, statement: Select | str) -> Sequence[Row]:
        """Run a statement whose rows are not wanted, and describe its columns as DB-API does."""

    def rows(self, statement: Select | str) -> list[Row]:
        """Run a query and return its rows."""

    def render(self, statement: Select | str) -> str:
        """Return a statement as the text that the database gets."""


def verbatim(sql: str) -> sa.TableClause:
    """Return something to select from, in which SQLAlchemy will not take a colon for a parameter."""
    return sa.table(sa.quoted_name(sql, quote=False))


def bisect(value: Expression, bounds: Sequence[Expression], outcomes: Sequence[Expression]) -> Expression:
    """Return the outcome whose place is the number of ascending `bounds` that are at most `value`, as nested CASEs."""
    if not bounds:
        return outcomes[0]
    middle = len(bounds) // 2
    below = bisect(value, bounds[:middle], outcomes[: middle + 1])
    above = bisect(value, bounds[middle + 1 :], outcomes[middle + 1 :])
    return sa.case((value < bounds[middle], below), else_=above)


def padding_characters() -> Expression:
    """Return the text of all `PADDING`, for a database with `chr` and `||`."""
    return sa.literal_column(" || ".join(f"chr({code})" for code in PADDING))


class Dialect:
    """How to connect to one kind of database, and how to write each expression for it."""

    title = "The database"
    # The extra of driftmon that installs the driver.
    extra: str | None = None
    # The driver of a URL that names none.
    driver: str | None = None
    is_file = False
    backslash_escapes = False
    # Whether to try its expressions on connecting: not needed where our tests run the driver against the server.
    needs_self_check = True
    # Whether `exact` may leave a column's own collation in force, so that each column of text must be tried.
    may_ignore_case = False
    # Whether a name in a query means an alias of that query rather than the table's column.
    aliases_hide_columns = False
    # Patterns for the names that `describe` gives. The first that matches a whole name decides.
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        "int": ColumnType.INTEGER,
        "float": ColumnType.FLOAT64,
        "decimal": ColumnType.DECIMAL,
        "bool": ColumnType.BOOLEAN,
        "date": ColumnType.DATE,
        "datetime": ColumnType.TIMESTAMP,
        "instant": ColumnType.INSTANT,
    }
    # How many features one scan counts.
    features_at_once = 1
    # Without GROUPING SETS, features share a scan by way of a join that repeats each row for each of them.
    has_grouping_sets = False
    # At most how many parts a large scan is cut into, for a database that gives each part of a UNION ALL one core.
    parallel_parts = 1
    # A name for a table's integer key, by which far-apart rows are found without a scan.
    row_key: str | None = None
    # An order of rows that costs no sorting, since many databases number rows only in some order.
    any_order: Expression | None = sa.literal_column("(SELECT NULL)")
    # What a session must be told before it reads a column of instants.
    before_instants: tuple[str, ...] = ()

    # Connections

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        """Return an engine for one connection, which nobody will wait on for longer than `seconds`."""
        return sa.create_engine(url, poolclass=sa.NullPool)

    def compiler(self, engine: sa.Engine) -> sa.Dialect:
        """Return what renders statements. Under named parameters, it doubles no percent sign."""
        return type(engine.dialect)(paramstyle="named")  # type: ignore[call-arg]

    def begin(self, runner: QueryRunner) -> None:
        """Start a read-only transaction in which every query sees the same rows."""

    def time_limit(self, connection: Any, seconds: int) -> str | None:
        """Return the statement that has the server itself give up on a query, unless its owner set a shorter limit."""
        return None

    def cursor(self, connection: Any) -> Any:
        """Return the cursor that runs every statement."""
        return connection.cursor()

    def stream(self, cursor: Any, sql: str) -> Iterator[Sequence[Row]]:
        """Run a query and yield its rows in chunks."""
        cursor.execute(sql)
        while chunk := cursor.fetchmany(CHUNK_ROWS):
            yield chunk

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        """End the statement that another thread is waiting on."""

    # Tables and columns

    def table_names(self, runner: QueryRunner) -> list[str] | None:
        """Return the tables and views as `table` would name them, or None to leave that to SQLAlchemy."""
        return None

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        """Return the name and the type's name of each column of a query.

        Drivers share no type codes, so this goes by the values of the first rows.
        """
        description = runner.execute(query.limit(0))
        rows = runner.rows(query.limit(1000))
        columns = []
        for place, (name, *_) in enumerate(description):
            value = next((row[place] for row in rows if row[place] is not None), None)
            has_zone = getattr(value, "tzinfo", None) is not None
            columns.append((name, "instant" if has_zone else type(value).__name__))
        return columns

    def column(self, name: str, expression: Expression, type_name: str, known: ColumnType | None) -> SqlColumn:
        """Return a column as driftmon reads it. `known` is its entry in `column_types`; one without is read as text."""
        if known is not None:
            return SqlColumn(name, expression, known)
        seconds = self.duration_seconds(expression, type_name)
        duration = None if seconds is None else SqlColumn(name, seconds, ColumnType.FLOAT64)
        return SqlColumn(name, self.as_text(expression), ColumnType.TEXT, duration=duration)

    def duration_seconds(self, value: Expression, type_name: str) -> Expression | None:
        """Return an interval as seconds, or None if the type is another."""
        return None

    def member(self, struct: str, name: str) -> str:
        """Return what selects one field of a struct."""
        return f"({struct}).{name}"

    def members(self, struct: str) -> str:
        """Return what selects each field of a struct as a column."""
        return f"({struct}).*"

    def fetchable_list(self, items: Expression) -> Expression:
        """Return a list in a form that the driver gives as a list, or else as JSON."""
        return items

    def list_length(self, items: Expression) -> Expression:
        """Return the number of items in a list."""
        return sa.func.cardinality(items)

    # Text

    def as_text(self, value: Expression) -> Expression:
        """Cast a value of any type to text."""
        return sa.cast(value, sa.String(4000))

    def exact(self, text: Expression) -> Expression:
        """Return text that is grouped and ordered by code point, whatever the column's collation."""
        return text

    def trim(self, text: Expression) -> Expression:
        """Return text without the padding at its ends."""
        return sa.func.ltrim(sa.func.rtrim(text))

    def length(self, text: Expression) -> Expression:
        """Return the number of characters."""
        return sa.func.char_length(text)

    def substring(self, text: Expression, first: Expression | int, *length: Expression | int) -> Expression:
        """Return the characters from a place on, counting from 1."""
        return sa.func.substr(text, first, *length)

    def remove_matches(self, text: Expression, pattern: str) -> Expression | None:
        """Return text without any match of a regular expression, or None if the database has none."""
        return None

    def regex_character(self, code_point: int) -> str:
        """Return how a regular expression names a character."""
        return rf"\x{{{code_point:04X}}}"

    def position(self, text: Expression, character: str) -> Expression:
        """Return where a character first occurs, counting from 1, or else 0."""
        return sa.func.position(sa.literal(character).op("IN")(sa.Grouping(text)))

    def after_digits(self, text: Expression) -> Expression:
        """Return text without the digits, colons and points that it begins with."""
        return sa.func.ltrim(text, "0123456789:.")

    # Numbers

    def is_number(self, text: Expression) -> Expression:
        """Test whether `parse_number` may be given this text. All other text is grouped by value and read in Python."""
        marks = ["", ".", "-", "-."]
        without_digits = text
        for digit in string.digits:
            without_digits = sa.func.replace(without_digits, digit, "")
        return sa.and_(without_digits.in_(marks), text.not_in(marks), text.not_like("_%-%"))

    def parse_number(self, text: Expression) -> Expression:
        """Return the nearest 64-bit float to text that `is_number`."""
        return self.as_double(text)

    def as_double(self, value: Expression) -> Expression:
        """Cast a number to a 64-bit float."""
        return sa.cast(value, sa.Double)

    def as_integer(self, number: Expression) -> Expression:
        """Cast a whole number to a 64-bit integer."""
        return sa.cast(number, sa.BigInteger)

    def double(self, number: float) -> Expression:
        """Return a constant that is exactly this float."""
        text = repr(number)
        # Without an exponent most databases would read a decimal.
        return sa.literal_column(text if "e" in text else f"{text}e0")

    def without_nan(self, number: Expression) -> Expression:
        """Turn NaN into null."""
        # NaN fails both tests, whether a database orders it after all numbers or not at all.
        return sa.case((sa.or_(number <= 0, 0 - number <= 0), number))

    def quotient(self, number: Expression, divisor: int) -> Expression:
        """Divide, rounding down or towards zero."""
        return sa.func.floor(self.as_double(number).op("/", precedence=8)(divisor))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        """Return how many edges are at most the number, or null for null."""
        bounds = [self.double(edge) for edge in edges]
        cells: list[Expression] = [sa.literal_column(str(cell)) for cell in range(len(edges) + 1)]
        return sa.case((number.is_not(None), bisect(number, bounds, cells)))

    # Times

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        """Return the seconds since 1970: in UTC for an instant, and else on the column's own clock."""
        if column_type is ColumnType.INSTANT:
            return sa.extract("epoch", time)
        month = sa.extract("month", time)
        # Years that begin in March have their leap day last.
        year = sa.extract("year", time) - sa.case((month <= 2, 1), else_=0)
        leap_days = self.quotient(year, 4) - self.quotient(year, 100) + self.quotient(year, 400)
        days_before_month = self.quotient((month + 9) % 12 * 153 + 2, 5)
        days = year * 365 + leap_days + days_before_month + sa.extract("day", time) - _DAYS_BEFORE_1970
        if column_type is ColumnType.DATE:
            return days * DAY
        time_of_day = sa.extract("hour", time) * HOUR + sa.extract("minute", time) * 60 + sa.extract("second", time)
        return days * DAY + time_of_day

    def time_bucket(self, time: Expression, column_type: ColumnType, seconds: int) -> Expression:
        """Return any value that is equal for the times within one multiple of so many seconds."""
        return self.quotient(self.seconds(time, column_type), seconds)

    def moment(self, clock: datetime, column_type: ColumnType) -> Expression:
        """Return a constant of a column's own type, so that an index serves. An instant is given in UTC."""
        if column_type is ColumnType.DATE:
            return sa.cast(sa.literal(clock.date().isoformat()), sa.Date)
        has_zone = column_type is ColumnType.INSTANT
        if has_zone:
            clock = clock.replace(tzinfo=UTC)
        return sa.cast(sa.literal(clock.isoformat(" ")), sa.DateTime(timezone=has_zone))

    # Shapes of queries

    def subquery(self, rows: Select, name: str) -> sa.FromClause:
        """Return a subquery whose columns are worked out once for each row, however often its caller uses them."""
        return rows.subquery(name)

    def in_join_order(self, query: Select) -> Select:
        """Have the first table of a join scanned once, in the outer loop."""
        return query

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression | None:
        """Return a hash of a row's values that SUM can add up, or None if the database has none."""
        return None

    def thin(self, rows: Select, share: float) -> Select:
        """Keep a share of the rows, from all over, and the same ones each time."""
        place = self.as_integer(sa.func.row_number().over(order_by=self.any_order)).label("place")
        numbered = rows.add_columns(place).subquery("numbered")
        is_chosen = numbered.c.place % _MODULUS * _STRIDE % _MODULUS < int(share * _MODULUS)
        return sa.select(*numbered.c[:-1]).where(is_chosen)

    def scatter(self, runner: QueryRunner, table: str, rows: int) -> str | None:
        """Return something to select from that holds about so many of a large table's rows, and costs no scan of it."""
        key = self.row_key
        if key is None:
            return None
        try:
            ((low, high),) = runner.rows(f"SELECT (SELECT min({key}) FROM {table}), (SELECT max({key}) FROM {table})")
        except SourceError:
            return None
        if low is None:
            return None
        firsts = range(low, high + 1, max((high - low) // _KEY_RANGES, 1))
        ranges = " OR ".join(f"{key} BETWEEN {first} AND {first + rows // _KEY_RANGES}" for first in firsts)
        return f"(SELECT * FROM {table} WHERE {ranges}) scattered"


class StandardDialect(Dialect):
    """For a database that has no dialect of its own."""

    may_ignore_case = True
