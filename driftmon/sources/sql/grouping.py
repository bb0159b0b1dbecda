"""What every counting query shares: one scan that groups rows by window, segment and each of many features."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

import sqlalchemy as sa

from driftmon.histograms.snapshots import FIRST_NAMED
from driftmon.sources.base import SegmentKey
from driftmon.sources.sql.columns import Expression, Select
from driftmon.sources.sql.dialects.base import bisect
from driftmon.sources.sql.expressions import scaled
from driftmon.sources.sql.factors import RowFactors
from driftmon.sources.sql.indexing import TableIndex
from driftmon.sources.sql.matching import LabelMatcher, segment_number
from driftmon.sources.sql.scoped import ScopedRows
from driftmon.sources.sql.selections import WindowSelection, in_any

_Feature = TypeVar("_Feature")
# A join that repeats each row for each feature may sort all of them on disk, so it makes no more than so many.
_MOST_JOINED_ROWS = 5_000_000
# Raw values may be many, and GROUPING SETS keeps those of all its columns in memory or else sorts the rows.
_VALUE_COLUMNS_AT_ONCE = 32
_FEWEST_PARALLEL_ROWS = 100_000
# Reading the rows once more costs about as much as counting one feature.
_FEWEST_FEATURES_A_PART = 3


@dataclass(frozen=True, eq=False)
class GroupKey:
    """What one feature's rows are grouped by. Equal expressions of several features are worked out once a row."""

    # The digits of its code: whole numbers from 0, each with the number of values that it can take.
    digits: Sequence[tuple[Expression, int]] = ()
    # Other values, by name. Those of one name have one type in all features of a scan.
    values: Mapping[str, Expression] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Return the number of its codes."""
        return math.prod(base for _, base in self.digits)


def code_offsets(keys: Sequence[GroupKey]) -> list[int]:
    """Return the first code of each feature of a scan, and last the number of all codes."""
    return [0, *accumulate(key.size for key in keys)]


class Grouping:
    """Writes the queries that add up a monitor's rows."""

    def __init__(
        self,
        scoped: ScopedRows,
        index: TableIndex,
        matchers: Sequence[LabelMatcher],
        segments: Sequence[SegmentKey],
        windows: Collection[int],
    ) -> None:
        self.scoped = scoped
        self.dialect = scoped.dialect
        self.index = index
        # Those of all the windows to count.
        self.selections = self.index.selections(windows)
        self.factors = RowFactors(scoped, in_any(self.selections))
        self.sums = self.factors.sum_names
        self._segment = segment_number(matchers, segments) if scoped.segment_by else None
        # How many segment numbers there are.
        self.segments = FIRST_NAMED + len(segments) if scoped.segment_by else 1

    def scans(
        self, features: Sequence[_Feature], selection: WindowSelection, values: int
    ) -> Iterator[Sequence[_Feature]]:
        """Cut features, whose keys each have so many `values`, into as few scans as the database allows."""
        at_once = self.dialect.features_at_once
        if values and self.dialect.has_grouping_sets:
            at_once = min(at_once, max(_VALUE_COLUMNS_AT_ONCE // values, 1))
        if not self.dialect.has_grouping_sets:
            at_once = min(at_once, max(_MOST_JOINED_ROWS // self.index.rows_in(selection.starts), 1))
        for first in range(0, len(features), at_once):
            yield features[first : first + at_once]

    def groups(self, selection: WindowSelection, keys: Sequence[GroupKey]) -> Select:
        """Select `code`, `window_start`, `segment`, the keys' `values` and `sums`. Codes follow `code_offsets`.

        Window, segment and code are packed into one number on the way, since one key is grouped faster than three.
        """
        *offsets, codes = code_offsets(keys)
        placed = list(zip(offsets, keys, strict=True))
        parts = max(min(self._most_parts(selection), len(keys) // _FEWEST_FEATURES_A_PART), 1)
        queries = [self._packed_groups(selection, placed[part::parts], codes) for part in range(parts)]
        groups = (sa.union_all(*queries) if parts > 1 else queries[0]).subquery("packed_groups")
        window_number = self.dialect.as_integer(self.dialect.quotient(groups.c.packed, codes * self.segments))
        segment = self.dialect.as_integer(self.dialect.quotient(groups.c.packed % (codes * self.segments), codes))
        return sa.select(
            (groups.c.packed % codes).label("code"),
            selection.start_of(window_number).label("window_start"),
            segment.label("segment"),
            *groups.c[1:],
        )

    def _most_parts(self, selection: WindowSelection) -> int:
        """Return how many cores to give a scan. Each reads the rows anew, which pays only in a table's backfill."""
        is_large = self.index.rows_in(selection.starts) >= _FEWEST_PARALLEL_ROWS
        return self.dialect.parallel_parts if is_large and self.index.is_whole and self.scoped.relation.is_table else 1

    def _packed_groups(self, selection: WindowSelection, placed: Sequence[tuple[int, GroupKey]], codes: int) -> Select:
        """Select `packed`, the values and the sums, for keys that each come with their first code."""
        used = [digit for _, key in placed for digit, _ in key.digits]
        used += [value for _, key in placed for value in key.values.values()]
        names = {expression: f"input_{place}" for place, expression in enumerate(dict.fromkeys(used))}
        inputs = (expression.label(name) for expression, name in names.items())
        rows = self.dialect.subquery(self._rows(selection, codes).add_columns(*inputs), "each_row")
        features = []
        for offset, key in placed:
            packed = scaled(rows.c.slot, 1, offset)
            place_value = key.size
            for digit, base in key.digits:
                place_value //= base
                packed += scaled(rows.c[names[digit]], place_value)
            features.append({"packed": packed} | {name: rows.c[names[value]] for name, value in key.values.items()})
        if self.dialect.has_grouping_sets:
            return self._by_grouping_sets(rows, features)
        return self._by_join(rows, features)

    def _rows(self, selection: WindowSelection, codes: int) -> Select:
        """Select the factors of each row that counts, and as `slot` its window and segment, packed."""
        slot = self.dialect.as_integer(selection.number)
        if self._segment is not None:
            slot = slot * self.segments + self._segment
        return self.factors.add_to(self.scoped.select(scaled(slot, codes).label("slot")).where(*selection.conditions))

    def _by_grouping_sets(self, rows: sa.FromClause, features: Sequence[Mapping[str, Expression]]) -> Select:
        """Give each feature a grouping set of its own columns, in which those of all others are null."""
        columns = [key.label(f"{name}_{place}") for place, keys in enumerate(features) for name, key in keys.items()]
        keyed = self.dialect.subquery(sa.select(*columns, *self.factors.columns_in(rows)), "each_key")
        sets = [[keyed.c[f"{name}_{place}"] for name in keys] for place, keys in enumerate(features)]
        merged = []
        for place, name in enumerate(features[0]):
            # Only within its own set is a feature's first key, `packed`, not null.
            branches = [(keys[0].is_not(None), keys[place]) for keys in sets]
            merged.append(sa.case(*branches).label(name))
        query = sa.select(*merged, *self.factors.sums(keyed))
        if len(sets) == 1:
            return query.group_by(*sets[0])
        return query.group_by(sa.func.grouping_sets(*(sa.tuple_(*keys) for keys in sets)))

    def _by_join(self, rows: sa.FromClause, features: Sequence[Mapping[str, Expression]]) -> Select:
        """Repeat each row for each feature, with that feature's keys."""
        numbers = [sa.literal(place) for place in range(len(features))]
        places = sa.union_all(*(sa.select(number.label("place")) for number in numbers)).subquery("features")
        columns = [
            bisect(places.c.place, numbers[1:], [keys[name] for keys in features]).label(name) for name in features[0]
        ]
        source = rows.join(places, sa.true()) if len(features) > 1 else rows
        keyed = sa.select(*columns, *self.factors.columns_in(rows)).select_from(source).subquery("each_key")
        keys = keyed.c[tuple(features[0])]
        return self.dialect.in_join_order(sa.select(*keys, *self.factors.sums(keyed)).group_by(*keys))
