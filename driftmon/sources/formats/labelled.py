"""SPSS and Stata files. A value label stands for its code, and a user-missing code is a missing value."""

import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from driftmon.errors import SourceError
from driftmon.histograms.codebook import Question
from driftmon.sources.formats.base import Decoded, Part, TableFile, WholePart
from driftmon.sources.formats.limits import MOST_CELLS, MOST_EXPANSION
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, from_texts
from driftmon.values.labels import encode, labels_of

# Each pass parses the whole file. One that is asked again decodes so many times the columns that it already has.
_READ_AHEAD = 4


class LabelledFile(TableFile):
    """A `.sav`, `.zsav` or `.dta` file, as one part. Columns are decoded when asked for, and kept."""

    def __init__(self, file: StoredFile) -> None:
        self._file = file
        self._stream = file.seekable()
        start = file.first_bytes()
        self._is_spss = start.startswith(b"$FL") or file.path.lower().endswith("sav")
        self._kind = "SPSS" if self._is_spss else "Stata"
        if start.startswith(b"<stata_dta>") and b"</stata_dta>" not in self._ending():
            # Stata's value labels come last, and the parser does without those that are cut off.
            raise file.damaged(self._kind, ValueError("its closing tag is missing"))
        _, self._metadata = self._parse(metadataonly=True)
        self.columns = list(self._metadata.column_names)
        self.codebook = {name: self._question(name) for name in self.columns}
        # A cell takes at least a byte, unless the file is zipped inside.
        most_cells = self._stream.size() * (MOST_EXPANSION if start.startswith(b"$FL3") else 1)
        most_rows = most_cells // max(len(self.columns), 1)
        # Some programs leave the number of rows out of the header.
        rows = self._metadata.number_rows or most_rows
        if not self.columns or rows > most_rows:
            raise file.damaged(self._kind, ValueError("it is too short for what its header promises"))
        self._columns_a_pass = max(MOST_CELLS // max(rows, 1), 1)
        self._decoded: dict[str, pa.Array] = {}
        self._lock = threading.Lock()

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield the file's one part."""
        if only is None or 0 in only:
            yield WholePart(0, partial(self._decode, columns))

    def _ending(self) -> bytes:
        self._stream.seek(max(self._stream.size() - 64, 0))
        return bytes(self._stream.read())

    def _question(self, name: str) -> Question:
        title = " ".join((self._metadata.column_names_to_labels.get(name) or "").split())
        labels = self._value_labels(name)
        # Stata's labels for `.a` to `.z` have letters for codes.
        codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
        return Question(title or None, tuple(dict.fromkeys(labels[code] for code in codes)))

    def _value_labels(self, name: str) -> dict[Any, str]:
        labels = self._metadata.variable_value_labels.get(name, {})
        return {code: label.strip() for code, label in labels.items() if label and label.strip()}

    def _decode(self, columns: Sequence[str]) -> Decoded:
        # Reading one column is what counts the rows, and shows that the file is whole.
        wanted = columns or self.columns[:1]
        with self._lock:
            while unread := [name for name in wanted if name not in self._decoded]:
                others = [name for name in self.columns if name not in self._decoded]
                size = min(max(len(unread), _READ_AHEAD * len(self._decoded)), self._columns_a_pass)
                self._read_columns(list(dict.fromkeys([*unread, *others]))[:size])
        return len(self._decoded[wanted[0]]), self._decoded

    def _read_columns(self, names: Sequence[str]) -> None:
        # All columns need no list, which the parser would search once for each.
        values, _ = self._parse(usecols=None if len(names) == len(self.columns) else names)
        for name in names:
            if name not in values:
                raise self._file.damaged(self._kind, ValueError(f"the column {name!r} cannot be found again"))
            column = _as_array(values.pop(name), self._metadata.readstat_variable_types[name])
            self._decoded[name] = _with_labels(column, self._value_labels(name))

    def _parse(self, **options: Any) -> tuple[dict[str, list[Any]], Any]:
        try:
            import pyreadstat
        except ImportError:
            install = 'In a checkout: pip install ".[surveys]"'
            raise SourceError(f"{self._file.path} needs the extra `surveys` to be read. {install}") from None
        parse: Any = pyreadstat.read_sav if self._is_spss else pyreadstat.read_dta
        stated = self._file.config.encoding
        # A file names its own encoding, which only a stated one overrules.
        encoding = None if stated == "utf-8" else stated
        self._stream.seek(0)
        try:
            values, metadata = parse(self._stream, output_format="dict", encoding=encoding, **options)
        except Exception as error:
            # On damaged bytes the parser raises errors of many kinds, from KeyError to OverflowError.
            raise self._file.damaged(self._kind, error) from error
        return values, metadata


def _as_array(values: list[Any], stored_type: str) -> pa.Array:
    """Return a column of text, numbers or times, in which None is missing."""
    if stored_type == "string":
        return from_texts(value or None for value in values)
    if not isinstance(next((value for value in values if value is not None), 0), int | float):
        return pa.array(values)
    numbers = np.array(values, dtype=np.float32 if stored_type == "float" else np.float64)
    return from_numpy(numbers, np.isnan(numbers))


def _with_labels(column: pa.Array, labels: Mapping[Any, str]) -> pa.Array:
    """Return the column with its labels in place of their codes, unless most of its distinct values have none."""
    if not labels:
        return column
    coded = encode(column)
    found = [labels.get(code) for code in coded.values.to_pylist()]
    distinct = len(coded.values) - coded.values.null_count
    if 2 * sum(label is not None for label in found) < distinct:
        return column
    spelt = labels_of(coded.values).to_pylist()
    texts = from_texts(label or code for label, code in zip(found, spelt, strict=True))
    return texts.take(from_numpy(coded.codes)).dictionary_encode()


read = LabelledFile
