"""What every counting query shares: the window and segment of each row, and the sums of each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.histograms.snapshots import FIRST_NAMED
from driftmon.sources.base import SegmentKey
from driftmon.sources.counting.contents import HEAVIEST, SetAside, describe_bad_weights
from driftmon.sources.sql.fields import Expression, Select
from driftmon.sources.sql.indexing import Findings
from driftmon.sources.sql.matching import Matcher, segment_number
from driftmon.sources.sql.numbers import as_numbers
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.spans import Span


@dataclass(frozen=True, eq=False)
class _Factor:
    name: str
    column: Expression
    number: Expression
    usable: Expression


class Scan:
    def __init__(self, scoped: Scoped, findings: Findings, segments: Sequence[SegmentKey]) -> None:
        self.scoped, self.dialect = scoped, scoped.dialect
        seen = zip(scoped.segment_by, findings.seen, strict=True)
        matchers = [Matcher(field, self.dialect, "boolean", values) for field, values in seen]
        self._segment = segment_number(matchers, segments) if matchers else None
        # How many segment numbers there are.
        self.segments = FIRST_NAMED + len(segments) if matchers else 1
        # The sums of a group: its rows, and under `weight` also Σw and Σw².
        self.sums = ("row_count", "weight", "squares") if scoped.weight else ("row_count",)
        self._factors: dict[str, _Factor] = {}
        for role, field in {"times": scoped.count, "weighs": scoped.weight}.items():
            if field:
                number = as_numbers(field, scoped.relation).number
                usable = number.between(0, self.dialect.double(HEAVIEST))
                self._factors[role] = _Factor(field.name, field.column, number, usable)

    def groups(self, span: Span, keys: Mapping[str, Sequence[Expression]], features: int = 1) -> Select:
        """Selects `feature`, `window_start`, `segment`, `keys` and `sums`. Each key has an entry for each feature.

        Features that their keys tell apart are counted faster without a number: leave `features` at 1 for those.
        """
        rows = self.dialect.stack(self._rows(span), keys, features).subquery("each_value")
        slot, slots_of_a_second, first = rows.c.slot, features * self.segments, span.starts[0]
        return sa.select(
            (slot % features).label("feature"),
            (self.dialect.quotient(slot, slots_of_a_second) + first).label("window_start"),
            self.dialect.quotient(slot % slots_of_a_second, features).label("segment"),
            *rows.c[tuple(keys)],
            *(total.label(name) for name, total in zip(self.sums, _sums(rows), strict=True)),
        ).group_by(*rows.c["slot", *keys])

    def _rows(self, span: Span) -> Select:
        """A row's window and segment are one number, its `slot`, since one key is grouped faster than two."""
        slot: Expression = sa.cast(span.window - span.starts[0], sa.BigInteger)
        if self._segment is not None:
            slot = slot * self.segments + self._segment
        factors = (factor.number.label(role) for role, factor in self._factors.items())
        rows = self.scoped.select(self.dialect.few_valued(slot).label("slot"), *factors)
        counted = [self._factors["times"].number > 0] if "times" in self._factors else []
        return rows.where(*span.conditions, *(factor.usable for factor in self._factors.values()), *counted)

    def unusable_queries(self, span: Span) -> list[tuple[str, Select]]:
        """For the columns of `count` and `weight`: how many rows they set aside, and an example."""
        queries, conditions = [], list(span.conditions)
        for factor in self._factors.values():
            example = sa.func.max(self.dialect.as_text(factor.column))
            unusable = sa.case((factor.usable, 0), else_=1) == 1
            queries.append((factor.name, self.scoped.select(sa.func.count(), example).where(*conditions, unusable)))
            conditions.append(factor.usable)
        return queries

    def set_aside(self, spans: Sequence[Span]) -> list[str]:
        found = []
        for name, query in (each for span in spans for each in self.unusable_queries(span)):
            ((rows, example),) = self.scoped.session.rows(query)
            found.append((name, SetAside(rows, self.scoped.example(example or None))))
        return describe_bad_weights(found)


def _sums(rows: sa.Subquery) -> list[Expression]:
    times, weighs = rows.c.get("times"), rows.c.get("weighs")
    count = sa.func.count() if times is None else sa.func.sum(times)
    if weighs is None:
        return [count]
    total = weighs if times is None else times * weighs
    # PostgreSQL raises where a product is too small for a double.
    return [count, sa.func.sum(total), sa.func.sum(sa.case((weighs > 1 / HEAVIEST, total * weighs), else_=0))]
