"""Which files and folders their paths rule out, by `where` or by `start`."""

from collections.abc import Mapping, Sequence

from driftmon.sources.base import Scope
from driftmon.sources.files.patterns import Constants
from driftmon.sources.names import find_column

# By column and value, whether rows with it may be in scope. A missing value is empty text.
ValuesInScope = dict[str, dict[str, bool]]


class PathFilter:
    """Decides which paths may hold rows in scope. That takes pyarrow, so earlier runs' answers are used again."""

    def __init__(self, scope: Scope, where: Mapping[str, Sequence[str | None]], earlier: ValuesInScope) -> None:
        self._scope = scope
        self._where = where
        self._earlier = earlier
        self.values_in_scope: ValuesInScope = {}

    def __call__(self, paths: Sequence[Constants]) -> list[bool]:
        """Return, for each path's constants, whether rows with them may be in scope."""
        kept = [True] * len(paths)
        timed = [self._scope.time] if self._scope.time and self._scope.start is not None else []
        for column in dict.fromkeys([*self._where, *timed]):
            values = _values_of(column, paths)
            known = self.values_in_scope.get(column, {}) | self._earlier.get(column, {})
            if new := sorted(set(values.values()) - known.keys()):
                known |= self._in_scope(column, new)
            for place, value in values.items():
                self.values_in_scope.setdefault(column, {})[value] = known[value]
                kept[place] &= known[value]
        return kept

    def _in_scope(self, column: str, values: list[str]) -> dict[str, bool]:
        import numpy as np

        from driftmon.values.arrow import from_texts
        from driftmon.values.labels import matches
        from driftmon.values.times import UnclearDates, infer_form, read_times

        texts = from_texts(values)
        scope = self._scope
        kept = matches(texts, self._where[column]) if column in self._where else np.ones(len(values), dtype=np.bool_)
        if column == scope.time and scope.calendar and scope.start is not None:
            try:
                form = infer_form([texts], scope.time_format, column)
                instants, readable = read_times(texts, form, scope.calendar.zone)
                too_early = instants < scope.start
                if readable is not None:
                    too_early &= readable
                kept = kept & ~too_early
            except UnclearDates:
                # Indexing settles this from all the files, and then ignores their earlier rows.
                pass
        return dict(zip(values, kept.tolist(), strict=True))


def _values_of(column: str, paths: Sequence[Constants]) -> dict[int, str]:
    """Return a column's value by the place of each path that gives it one."""
    names = {own: find_column([column], own, by_wording=False) for own in set(map(tuple, paths))}
    return {place: each[name] or "" for place, each in enumerate(paths) if (name := names[tuple(each)])}
