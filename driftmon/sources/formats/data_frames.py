"""A pandas DataFrame as a table."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from driftmon.sources.formats.arrow import PART_ROWS, check_distinct, plain
from driftmon.sources.formats.base import Part, TableFile, one_array
from driftmon.values.arrow import value_type


class DataFrameTable(TableFile):
    """A data frame, whose columns are converted only as they are read."""

    def __init__(self, frame: pd.DataFrame) -> None:
        # A named index is a column once the frame is saved.
        if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(named)
        self.columns = [
            ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame
        ]
        check_distinct(self.columns)
        self._series = {name: frame.iloc[:, place] for place, name in enumerate(self.columns)}
        for name, series in list(self._series.items()):
            if _holds_records(series):
                self._series |= _fields(name, self._series.pop(name))
        self.columns = list(self._series)
        self._length = len(frame)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield slices of the frame."""
        for index, first in enumerate(range(0, self._length, PART_ROWS)):
            if only is None or index in only:
                yield _Slice(index, min(PART_ROWS, self._length - first), self._series)


def _holds_records(series: pd.Series[Any]) -> bool:
    return series.dtype == object and isinstance(next(iter(series.dropna().head(1)), None), dict)


def _fields(name: str, records: pd.Series[Any]) -> dict[str, pd.Series[Any]]:
    """Return each field of a column of records, named as a struct's fields are in a file."""
    flat = pd.json_normalize([each if isinstance(each, dict) else {} for each in records])
    return {f"{name}.{field}": flat[field] for field in flat.columns}


@dataclass
class _Slice:
    index: int
    rows: int
    series: dict[str, pd.Series[Any]]

    def column(self, name: str) -> pa.Array:
        """Convert the slice's part of a column."""
        values = self.series[name].iloc[self.index * PART_ROWS : (self.index + 1) * PART_ROWS]
        try:
            array = pa.array(values)
        except (pa.ArrowException, TypeError, OverflowError):
            array = None
        if array is None or isinstance(value_type(array), pa.BaseExtensionType):
            # Mixed objects, periods and the like are read as the text that pandas would save them as.
            array = pa.array(values.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
        return plain(one_array(array) if isinstance(array, pa.ChunkedArray) else array)
