"""Which files and folders their paths rule out, by `where` or by `start`."""

from collections.abc import Mapping, Sequence

from driftmon.sources.base import Scope
from driftmon.sources.files.patterns import Constants
from driftmon.sources.names import find_column

# By column and value, whether rows with it may be in scope. A missing value is empty text.
Verdicts = dict[str, dict[str, bool]]


class PathFilter:
    """Judging a value takes pyarrow, so earlier runs' verdicts are used again."""

    def __init__(self, scope: Scope, where: Mapping[str, Sequence[str | None]], earlier: Verdicts) -> None:
        self._scope, self._where, self._earlier = scope, where, earlier
        self.verdicts: Verdicts = {}

    def __call__(self, paths: Sequence[Constants]) -> list[bool]:
        kept = [True] * len(paths)
        timed = [self._scope.time] if self._scope.time and self._scope.start is not None else []
        for column in dict.fromkeys([*self._where, *timed]):
            names = {own: find_column([column], own) for own in {tuple(constants) for constants in paths}}
            values = {place: each[name] or "" for place, each in enumerate(paths) if (name := names[tuple(each)])}
            known = self.verdicts.get(column, {}) | self._earlier.get(column, {})
            if new := sorted(set(values.values()) - known.keys()):
                known |= self._judge(column, new)
            for place, value in values.items():
                self.verdicts.setdefault(column, {})[value] = known[value]
                kept[place] &= known[value]
        return kept

    def _judge(self, column: str, values: list[str]) -> dict[str, bool]:
        import numpy as np

        from driftmon.values.arrow import from_texts
        from driftmon.values.labels import matches
        from driftmon.values.times import UnclearDates, infer_form, read_times

        texts, scope = from_texts(values), self._scope
        kept = matches(texts, self._where[column]) if column in self._where else np.ones(len(values), dtype=np.bool_)
        if column == scope.time and scope.calendar and scope.start is not None:
            try:
                form = infer_form([texts], scope.time_format, column)
                instants, readable = read_times(texts, form, scope.calendar.zone)
                kept = kept & ((instants >= scope.start) | (False if readable is None else ~readable))
            except UnclearDates:
                # The census settles this from all the files, and then ignores their earlier rows.
                pass
        return dict(zip(values, kept.tolist(), strict=True))
