"""Derivations inside the database, so that only their labels leave it. `values/derived.py` does the same for files."""

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.histograms.derivations import (
    BLANKS,
    LENGTH_EDGES,
    SHAPE_CHARACTERS,
    SHAPES,
    Derivation,
    IsMissing,
    NearestCentre,
    TextShape,
)
from driftmon.sources.sql.columns import FLOATS, TEXTS, ColumnType, Expression, SqlColumn
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.expressions import as_value


class CannotDerive(SourceError):
    """The database cannot work out a feature's labels. Other features are still counted."""


def derived_code(column: SqlColumn, derivation: Derivation, dialect: Dialect) -> Expression:
    """Return each row's place in the derivation's labels, or null for a missing value."""
    if isinstance(derivation, IsMissing):
        return sa.case((_is_missing(column, dialect), 1), else_=0)
    if isinstance(derivation, TextShape):
        return _text_shape(dialect.as_text(column.expression), dialect)
    what = "`type: embedding`" if isinstance(derivation, NearestCentre) else "One option of a multiple-choice column"
    raise CannotDerive(f"{what} cannot be counted in a database. Export the column to files.")


def _is_missing(column: SqlColumn, dialect: Dialect) -> Expression:
    value = column.expression
    if column.type in FLOATS:
        return as_value(column, dialect).is_(None)
    if column.type is ColumnType.LIST:
        return sa.func.coalesce(dialect.list_length(value), 0) == 0
    if column.type not in TEXTS:
        return value.is_(None)
    # The first character spares nearly all texts a pass over the rest.
    may_be_blank = dialect.exact(dialect.substring(dialect.as_text(value), 1, 1)).in_(["", *BLANKS])
    visible = sa.case((may_be_blank, _visible_length(dialect.as_text(value), dialect)), else_=1)
    return sa.or_(value.is_(None), visible == 0)


def _text_shape(text: Expression, dialect: Dialect) -> Expression:
    head = dialect.substring(text, 1, SHAPE_CHARACTERS)
    visible = _visible_length(head, dialect)
    majorities = []
    for shape, ranges in enumerate(SHAPES.values()):
        characters = "".join(
            f"{dialect.regex_character(first)}-{dialect.regex_character(last)}" for first, last in ranges
        )
        kept = dialect.remove_matches(head, f"[^{characters}]+")
        if kept is None:
            raise CannotDerive(f"{dialect.title} cannot count `type: text`, since driftmon has no dialect for it.")
        majorities.append((2 * dialect.length(kept) > visible, shape))
    length_range = dialect.search(dialect.as_double(dialect.length(text)), [float(edge) for edge in LENGTH_EDGES])
    return sa.case((visible > 0, length_range * (len(SHAPES) + 1) + sa.case(*majorities, else_=len(SHAPES))))


def _visible_length(text: Expression, dialect: Dialect) -> Expression:
    for blank in BLANKS:
        text = sa.func.replace(text, blank, "")
    return dialect.length(text)
