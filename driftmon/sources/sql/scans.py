"""What every counting query shares: the window and segment of each row, and the sums of each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.sources.base import SegmentKey
from driftmon.sources.counting.contents import Unusable
from driftmon.sources.sql.census import Findings
from driftmon.sources.sql.fields import Expression, Select
from driftmon.sources.sql.matching import Matcher, segment_number
from driftmon.sources.sql.numbers import as_numbers
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.timeline import Span
from driftmon.stats.snapshots import ALL_ROWS, FIRST_NAMED

# Above this a weight is a placeholder, and the sum of its squares might not be finite.
_HEAVIEST = 1e100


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
                usable = number.between(0, self.dialect.double(_HEAVIEST))
                self._factors[role] = _Factor(field.name, field.column, number, usable)

    def groups(self, span: Span, keys: Mapping[str, Sequence[Expression]]) -> Select:
        """The columns `window_start`, `segment`, each of `keys`, and `sums`. Each key has an entry for each feature."""
        kept = {"window_start": span.window} | ({} if self._segment is None else {"segment": self._segment})
        conditions = [*span.conditions, *(factor.usable for factor in self._factors.values())]
        conditions += [self._factors["times"].number > 0] if "times" in self._factors else []
        rows = self.dialect.stack(
            kept | {role: factor.number for role, factor in self._factors.items()},
            keys,
            lambda *columns: self.scoped.select(*columns).where(*conditions),
        ).subquery("each_value")
        segment = rows.c.get("segment", sa.literal(ALL_ROWS).label("segment"))
        sums = (total.label(name) for name, total in zip(self.sums, _sums(rows), strict=True))
        return sa.select(rows.c.window_start, segment, *rows.c[tuple(keys)], *sums).group_by(*rows.c[(*kept, *keys)])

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
        found: dict[str, Unusable] = {}
        for name, query in (each for span in spans for each in self.unusable_queries(span)):
            ((rows, example),) = self.scoped.session.rows(query)
            found[name] = found.get(name, Unusable()).plus(Unusable(rows, self.scoped.example(example or None)))
        return [line for name, each in found.items() for line in each.tell(f"{name!r} is negative or not a number")]


def _sums(rows: sa.Subquery) -> list[Expression]:
    times, weighs = rows.c.get("times"), rows.c.get("weighs")
    count = sa.func.count() if times is None else sa.func.sum(times)
    if weighs is None:
        return [count]
    total = weighs if times is None else times * weighs
    return [count, sa.func.sum(total), sa.func.sum(total * weighs)]
