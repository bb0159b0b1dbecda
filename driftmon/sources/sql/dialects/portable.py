"""All that driftmon asks of a database, in standard SQL. Each dialect overrides what it does otherwise or faster."""

from __future__ import annotations

import string
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage
from driftmon.windows import DAY, HOUR

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session

CONNECT_SECONDS = 10
CHUNK_ROWS = 5000
# Text that every database reads as Python does, and that cannot overflow a double.
PLAIN_NUMBER = "^ *[-+]?([0-9]{1,30}([.][0-9]{0,30})?|[.][0-9]{1,30})([eE][-+]?[0-9]{1,2})? *$"
# The code points that labels are commonly padded with: space, tab, line feed, carriage return, no-break space.
PADDING = (32, 9, 10, 13, 160)
_STRETCHES_OF_A_KEY = 200
# A prime, and its golden section: multiples of the second, modulo the first, spread evenly with no short period.
_MODULUS, _STRIDE = 2_147_483_647, 1_327_217_885


def verbatim(sql: str) -> sa.TableClause:
    """Something to select from, in which SQLAlchemy must not take a colon for a parameter."""
    return sa.table(sa.quoted_name(sql, quote=False))


def bisect(value: Expression, bounds: Sequence[Expression], outcomes: Sequence[Expression]) -> Expression:
    """The outcome whose place is the number of ascending `bounds` that are at most `value`, as nested CASEs."""
    if not bounds:
        return outcomes[0]
    middle = len(bounds) // 2
    below = bisect(value, bounds[:middle], outcomes[: middle + 1])
    return sa.case((value < bounds[middle], below), else_=bisect(value, bounds[middle + 1 :], outcomes[middle + 1 :]))


class Dialect:
    title = "The database"
    # The extra of driftmon that installs the driver, and the driver of a URL that names none.
    extra: str | None = None
    driver: str | None = None
    is_file = False
    backslash_escapes = False
    # Patterns for the names that `type_names` gives. The first that matches a whole name decides.
    storages: ClassVar[Mapping[str, Storage]] = {
        "int": Storage.INTEGER,
        "float": Storage.FLOAT64,
        "decimal": Storage.DECIMAL,
        "bool": Storage.BOOLEAN,
        "date": Storage.DATE,
        "datetime": Storage.TIMESTAMP,
        "instant": Storage.INSTANT,
    }
    # How many features one scan counts. More than 1 needs `stack`.
    features_at_once = 1
    # A name for a table's integer key, by which far-apart rows are found without a scan.
    row_key: str | None = None
    # What a session must be told before it reads a column of instants.
    before_instants: tuple[str, ...] = ()

    # Connections

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        """For one connection, which nobody will wait on for longer than `seconds`."""
        return sa.create_engine(url, poolclass=sa.NullPool)

    def begin(self, session: Session) -> None:
        """Starts a read-only transaction in which every query sees the same rows."""

    def time_limit(self, connection: Any, seconds: int) -> str | None:
        """The statement that has the server itself give up on a query, unless its owner set a shorter limit."""
        return None

    def cursor(self, connection: Any) -> Any:
        return connection.cursor()

    def stream(self, cursor: Any, sql: str) -> Iterator[Sequence[Row]]:
        cursor.execute(sql)
        while chunk := cursor.fetchmany(CHUNK_ROWS):
            yield chunk

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        """Ends the statement that another thread is waiting on."""

    # Columns

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        """Drivers share no type codes, so the portable form goes by the values of the first rows."""
        rows = session.rows(columns.limit(1000))
        firsts = [next((row[at] for row in rows if row[at] is not None), None) for at in range(len(description))]
        return ["instant" if getattr(value, "tzinfo", None) else type(value).__name__ for value in firsts]

    def field(self, name: str, column: Expression, type_name: str, storage: Storage | None) -> Field:
        return Field(name, column, storage) if storage else Field(name, self.as_text(column), Storage.TEXT)

    def members(self, struct: str) -> str:
        """What selects each field of a struct as a column."""
        return f"({struct}).*"

    # Text

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.String(4000))

    def exact(self, text: Expression) -> Expression:
        """Grouped and ordered by code point, whatever the column's collation."""
        return text

    def trim(self, text: Expression) -> Expression:
        return sa.func.ltrim(sa.func.rtrim(text))

    def position(self, text: Expression, character: str) -> Expression:
        """From 1, or 0 where it does not occur."""
        return sa.func.position(sa.literal(character).op("IN")(sa.Grouping(text)))

    def after_digits(self, text: Expression) -> Expression:
        """What is left without the digits, colons and points that it begins with."""
        return sa.func.ltrim(text, "0123456789:.")

    # Numbers

    def is_number(self, text: Expression) -> Expression:
        """Whether `as_double` may be given this text. All other text is grouped by value and read in Python."""
        marks, bare = ["", ".", "-", "-."], text
        for digit in string.digits:
            bare = sa.func.replace(bare, digit, "")
        return sa.and_(bare.in_(marks), text.not_in(marks), text.not_like("_%-%"))

    def as_double(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Double)

    def double(self, number: float) -> Expression:
        # Without an exponent most databases would read a decimal.
        return sa.literal_column(repr(number) if "e" in repr(number) else f"{number!r}e0")

    def without_nan(self, number: Expression) -> Expression:
        return number

    def quotient(self, number: Expression, divisor: int) -> Expression:
        """Rounded down, or towards zero."""
        return sa.func.floor(self.as_double(number).op("/", precedence=8)(divisor))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        """How many edges are at most the number; null for null."""
        cells: list[Expression] = [sa.literal_column(str(cell)) for cell in range(len(edges) + 1)]
        return sa.case((number.is_not(None), bisect(number, [self.double(edge) for edge in edges], cells)))

    # Times

    def seconds(self, time: Expression, storage: Storage) -> Expression:
        """Since 1970: in UTC for an instant, and else on the column's own clock."""
        if storage is Storage.INSTANT:
            return sa.extract("epoch", time)
        month = sa.extract("month", time)
        # Years that begin in March have their leap day last.
        year = sa.extract("year", time) - sa.case((month <= 2, 1), else_=0)
        leap_days = self.quotient(year, 4) - self.quotient(year, 100) + self.quotient(year, 400)
        days = year * 365 + leap_days + self.quotient((month + 9) % 12 * 153 + 2, 5) + sa.extract("day", time) - 719469
        if storage is Storage.DATE:
            return days * DAY
        return (
            days * DAY + sa.extract("hour", time) * HOUR + sa.extract("minute", time) * 60 + sa.extract("second", time)
        )

    def moment(self, clock: datetime, storage: Storage) -> Expression:
        """A constant of a column's own type, so that an index serves. An instant is given on the clock of UTC."""
        if storage is Storage.DATE:
            return sa.cast(sa.literal(clock.date().isoformat()), sa.Date)
        zoned = storage is Storage.INSTANT
        text = (clock.replace(tzinfo=UTC) if zoned else clock).isoformat(" ")
        return sa.cast(sa.literal(text), sa.DateTime(timezone=zoned))

    # Shapes of queries

    def few_valued(self, key: Expression) -> Expression:
        """A key to group by, selected so that the planner expects few groups however many values it is made from."""
        return key

    def stack(self, rows: Select, keys: Mapping[str, Sequence[Expression]], places: int) -> Select:
        """Each row once for each feature, with its `keys`, and with `slot` as slot × places + the feature's place."""
        return rows.add_columns(*(only.label(name) for name, (only,) in keys.items()))

    def thin(self, rows: Select, share: float) -> Select:
        """A share of the rows, from all over, and the same ones each time."""
        place = sa.cast(sa.func.row_number().over(), sa.BigInteger).label("place")
        numbered = rows.add_columns(place).subquery("numbered")
        chosen = numbered.c.place % _MODULUS * _STRIDE % _MODULUS < int(share * _MODULUS)
        return sa.select(*numbered.c[:-1]).where(chosen)

    def scatter(self, session: Session, table: str, rows: int) -> str | None:
        """Something to select from that holds about so many of a large table's rows, and costs no scan of it."""
        if self.row_key is None:
            return None
        key = self.row_key
        try:
            ((low, high),) = session.rows(f"SELECT (SELECT min({key}) FROM {table}), (SELECT max({key}) FROM {table})")
        except SourceError:
            return None
        if low is None:
            return None
        firsts = range(low, high + 1, max((high - low) // _STRETCHES_OF_A_KEY, 1))
        ranges = " OR ".join(f"{key} BETWEEN {first} AND {first + rows // _STRETCHES_OF_A_KEY}" for first in firsts)
        return f"(SELECT * FROM {table} WHERE {ranges}) scattered"
