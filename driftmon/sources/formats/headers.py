"""Finding a table's header among the rows that people put around it: titles, group names, units and question texts."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, pairwise, repeat, zip_longest
from typing import NamedTuple

from driftmon.errors import SourceError
from driftmon.histograms.codebook import NO_CODEBOOK, Codebook, Question
from driftmon.sources.formats.cells import Row, are_values, cells_at, filled, is_value, is_word
from driftmon.sources.formats.limits import MOST_COLUMNS
from driftmon.sources.formats.stored import StoredFile

# So many rows are looked at, and the header is among the first half of them.
HEAD_ROWS = 100
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d[-/:]\d|\d\.\d+\.\d")
_RULE = re.compile(r"[-=]+")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_UNIT = re.compile(
    r"[-%$€£#]|(?:°|deg ?)[CF]?|USD|EUR|GBP|(?:unit|year|day|hour|minute|second|lb)s?"
    r"|(?:[kcmµ]?[mgslL]|k?Wh?|[hk]?Pa|h|min|sec|ft|mi|mph|ppm)[23²³]?(?:/\w+)?"
)
_IMPORT_ID = '{"ImportId"'


class Header(NamedTuple):
    """What stands above a table's data."""

    names: Row
    # How many rows come before the data.
    skipped: int
    # Qualtrics's question texts, by the column's name; empty for any other table.
    codebook: Codebook


def read_header(rows: Sequence[Row], file: StoredFile) -> Header:
    """Return the header among a table's first rows."""
    place = find_header(rows)
    header = rows[place]
    below = rows[place + 1 :]
    if _is_data(header, below):
        fault = "has no header: its first row looks like those below it. Put a row of column names above it."
        raise SourceError(f"{file.path} {fault}")
    extra = _qualtrics_rows(header, below)
    codebook = _question_texts(header, next(filter(filled, below))) if extra else NO_CODEBOOK
    if below and _continues(header, below[0]) and all(row[0] for row in below[1:] if filled(row)):
        header = _joined(header, below[0])
        extra = 1
        file.log_once("the header is read as two rows, the first of merged cells.")
    elif below and not extra and not file.config.skip_rows and _holds_units(below[0], below[1:]):
        extra = 1
        file.log_once("the row below the header holds units or a rule, and is left out.")
    if any(map(filled, rows[:place])):
        file.log_once(f"row {place + 1} is read as the header, and what stands above it is left out.")
    if any(is_value(cell) for row in below[extra : file.config.skip_rows] for cell in row):
        file.log_once("`skip_rows` leaves out a row with numbers or dates in it. If that is data, skip fewer.")
    return Header(header, place + 1 + max(extra, file.config.skip_rows), codebook)


def find_header(rows: Sequence[Row]) -> int:
    """Return which of the first rows, not all empty, names the columns: the first that is no title."""
    places = (place for place, row in enumerate(rows) if any(row))
    header = next(places)
    for place in islice(places, HEAD_ROWS // 2 - 1):
        if _is_better_header(rows, place, rows[header]):
            header = place
        elif filled(rows[place]) >= max(filled(rows[header]), 3):
            break
    return header


def names_columns(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row could be a header: no cell is a value, or comes again in its column."""
    if any(map(_holds_import_ids, below[1:2])):
        # Qualtrics repeats some names among the question texts below them.
        return True
    values = list(filter(is_value, row))
    if values and not (len(values) > 1 and all(map(_YEAR.fullmatch, values))):
        return False
    return not any(cell and cell == name for other in below for cell, name in zip(other, row, strict=False))


def column_names(header: Row) -> list[str]:
    """Return names without stray spaces. An empty one is `column 3`, and a repeated one `name (2)`."""
    plain = [" ".join(cell.split()) or f"column {place}" for place, cell in enumerate(header, 1)]
    taken = set(plain)
    uses = Counter[str]()
    names = []
    for name in plain:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def check_width(columns: int, path: str) -> None:
    """Refuse a file with more columns than the limit."""
    if columns > MOST_COLUMNS:
        raise SourceError(f"{path} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Export fewer.")


def _is_better_header(rows: Sequence[Row], place: int, above: Row) -> bool:
    row = rows[place]
    below = rows[place + 1 :]
    follows_gap = not filled(rows[place - 1])
    if filled(row) <= filled(above):
        # Details such as "Exported by, Ann" are as wide as a table of two columns, and a gap sets them off.
        return filled(row) == filled(above) <= 2 and follows_gap and _names_values(row, below)
    if _leaves_index_unnamed(above, row) or _continues(above, row):
        return False
    if filled(above) > 1 and not names_columns(row, below):
        return False
    # A row of data with a note beside it is wider than its header too, but the rows below it are not.
    return follows_gap or _names_values(row, below) or len(above) == 1 or _fill_unnamed_columns(below, above)


def _names_values(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row is of words that could name columns, and one of them stands over a value."""
    following = next(filter(filled, below), ())
    is_over_value = any(name and is_value(cell) for name, cell in zip(row, following, strict=False))
    return is_over_value and all(is_word(cell) for cell in row if cell) and names_columns(row, below)


def _leaves_index_unnamed(header: Row, row: Row) -> bool:
    """Return whether a header names all of a row's columns but the first, as pandas and R write an index."""
    return not header[0] and all(header[1:]) and len(header) == len(row)


def _fill_unnamed_columns(rows: Sequence[Row], header: Row) -> bool:
    """Return whether most of these rows fill a column that the header leaves unnamed."""
    beyond = [any(cell and not name for cell, name in zip_longest(row, header)) for row in rows if filled(row)]
    return 2 * sum(beyond) > len(beyond)


def _is_data(header: Row, below: Sequence[Row]) -> bool:
    """Return whether the row that would be the header is like the rows below it."""
    # Files that were joined end to end repeat their header.
    rows = [row for row in below if row != header]
    words_recur = []
    values = []
    for place, name in enumerate(header):
        cells = cells_at(rows, place)
        if are_values(cells) and (is_word(name) or (_DATE.search(name) and not any(map(_DATE.search, cells)))):
            return False
        if is_word(name):
            words_recur.append(name in cells)
        elif is_value(name) and are_values(cells):
            values.append(name)
    if values:
        return any(words_recur) or not _number_columns(values)
    return len(words_recur) > 1 and all(words_recur)


def _number_columns(names: Sequence[str]) -> bool:
    """Return whether numbers are a series that may name columns, as years, 0, 1, 2 or wavelengths do."""
    if all(map(_YEAR.fullmatch, names)):
        return True
    try:
        numbers = list(map(float, names))
    except ValueError:
        return False
    steps = [second - first for first, second in pairwise(numbers)]
    counts_up = numbers[0] in (0, 1) and all(step == 1 for step in steps)
    return counts_up or (len(steps) > 3 and min(steps) > 0)


def _continues(header: Row, row: Row) -> bool:
    """Return whether a row names the columns under a header's merged cells, and leaves the first to the header."""
    if len(row) != len(header) or filled(header) < 2 or row[0] or not header[0] or any(map(is_value, row)):
        return False
    spanned = [place for place, name in enumerate(header) if row[place] and not name]
    return bool(spanned) and all(row[place - 1] for place in spanned)


def _joined(upper: Row, lower: Row) -> Row:
    """Join a header of two rows. A merged cell holds its text in the first of the columns that it spans."""
    names = []
    group = ""
    for above, name in zip(upper, lower, strict=True):
        group = above or group
        names.append(f"{group} {name}" if name else above)
    return names


def _qualtrics_rows(header: Row, below: Sequence[Row]) -> int:
    """Count Qualtrics's extra rows. Its CSV has question texts and then ids, and its workbooks only the texts."""
    places = list(islice((place for place, row in enumerate(below) if any(row)), 2))
    for place in places:
        if _holds_import_ids(below[place]):
            return place + 1
    # A response's id starts with R_, and the text above it is in the survey's language.
    ids = [dict(zip(header, below[place], strict=False)).get("ResponseId", "") for place in places]
    are_responses = [each.startswith("R_") for each in ids]
    if are_responses == [False, True] and not any(map(is_value, below[places[0]][:1])):
        return places[0] + 1
    return 0


def _holds_import_ids(row: Row) -> bool:
    return next(filter(None, row), "").startswith(_IMPORT_ID)


def _question_texts(header: Row, texts: Row) -> Codebook:
    """Return a codebook from Qualtrics's second row, unless that holds ids or only repeats the name."""
    titles = (" ".join(text.split()) for text in chain(texts, repeat("")))
    return {
        name: Question(None if title in ("", name) or title.startswith(_IMPORT_ID) else title)
        for name, title in zip(column_names(header), titles, strict=False)
    }


def _holds_units(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row is a rule of dashes, has units over numbers and no more, or a word over all of them."""
    if any(map(is_value, row)):
        return False
    if _RULE.fullmatch("".join(row)) and max(map(len, row)) > 2:
        return True
    over_values = [cell for place, cell in enumerate(row) if are_values(cells_at(below, place))]
    # With its first cell empty, a row has no name or time of its own, and any word will do for a unit.
    units = [cell for cell in over_values if _is_unit(cell, len(row)) or (is_word(cell) and not row[0])]
    # A dash is also how people mark a missing number.
    if len(units) == filled(row) and set(units) - {"-"}:
        return True
    return len(set(over_values)) > 1 and all(is_word(cell) or cell in units for cell in over_values)


def _is_unit(cell: str, width: int) -> bool:
    """Return whether a cell is a unit. (5) and (blank) are answers, as is a bare L or m in a table of one column."""
    if _BRACKETED.fullmatch(cell):
        return cell[1:-1] == "-" or is_word(cell[1:-1])
    return width > 1 and bool(_UNIT.fullmatch(cell))
