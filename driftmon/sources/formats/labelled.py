"""SPSS and Stata files. A value label stands for its code, and a user-missing code is a missing value."""

import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa

from driftmon.errors import SourceError
from driftmon.histograms.codebook import Question
from driftmon.sources.formats import readstat
from driftmon.sources.formats.base import Decoded, Part, TableFile, WholePart, split_name
from driftmon.sources.formats.limits import MB, MOST_CELLS, MOST_EXPANSION
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, from_texts
from driftmon.values.labels import encode, labels_of

# Each pass parses the whole file. One that is asked again decodes so many times the columns that it already has.
_READ_AHEAD = 4


class LabelledFile(TableFile):
    """A `.sav`, `.zsav` or `.dta` file, as one part. Columns are decoded when asked for, and kept."""

    def __init__(self, file: StoredFile) -> None:
        if find_spec("pyreadstat") is None:
            install = 'In a checkout: pip install ".[surveys]"'
            raise SourceError(f"{file.path} needs the extra `surveys` to be read. {install}")
        self._file = file
        self._content = _whole(file)
        self._is_spss = self._content.startswith(b"$FL") or split_name(file.path).extension.endswith("sav")
        if self._content.startswith(b"<stata_dta>") and b"</stata_dta>" not in self._content[-64:]:
            # Stata's value labels come last, and the parser does without those that are cut off.
            raise self._damaged("its closing tag is missing")
        header = self._parse(metadataonly=True)
        self.columns = list(header.titles)
        self._labels = {name: _tidied(header.value_labels.get(name, {})) for name in self.columns}
        self.codebook = {name: _question(title, self._labels[name]) for name, title in header.titles.items()}
        self._columns_a_pass = max(MOST_CELLS // self._most_rows(header.rows), 1)
        self._decoded: dict[str, pa.Array] = {}
        self._lock = threading.Lock()

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield the file's one part."""
        if only is None or 0 in only:
            yield WholePart(0, partial(self._decode, columns))

    def _most_rows(self, stated: int | None) -> int:
        """Return the rows that the header states, if the file can hold them. Some programs state none."""
        # A cell takes at least a byte, unless the file is zipped inside.
        cells = len(self._content) * (MOST_EXPANSION if self._content.startswith(b"$FL3") else 1)
        if not self.columns or (stated or 1) * len(self.columns) > cells:
            raise self._damaged("it is too short for what its header promises")
        return stated or cells // len(self.columns)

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
        values = self._parse(usecols=None if len(names) == len(self.columns) else names).values
        for name in names:
            if name not in values:
                raise self._damaged(f"the column {name!r} has no values")
            self._decoded[name] = _with_labels(_as_array(values.pop(name)), self._labels[name])

    def _parse(self, **options: Any) -> readstat.Parsed:
        stated = self._file.config.encoding
        # A file names its own encoding, which only a stated one overrules.
        encoding = None if stated == "utf-8" else stated
        try:
            return readstat.parse(self._content, is_spss=self._is_spss, encoding=encoding, **options)
        except readstat.ParseError as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, reason: str) -> SourceError:
        return self._file.damaged("SPSS" if self._is_spss else "Stata", ValueError(reason))


def _whole(file: StoredFile) -> bytes:
    content = bytearray()
    for chunk in file.chunks(16 * MB):
        content += chunk
        file.check_unpacked(len(content))
    return bytes(content)


def _tidied(labels: Mapping[Any, str]) -> dict[Any, str]:
    return {code: label.strip() for code, label in labels.items() if label and label.strip()}


def _question(title: str | None, labels: Mapping[Any, str]) -> Question:
    # Stata's labels for `.a` to `.z` have letters for codes.
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    answers = dict.fromkeys(labels[code] for code in codes)
    return Question(" ".join((title or "").split()) or None, tuple(answers))


def _as_array(values: Any) -> pa.Array:
    """Return a column of numbers, text or times as Arrow's."""
    if isinstance(values, np.ndarray):
        return from_numpy(values, np.isnan(values))
    if isinstance(next((value for value in values if value is not None), ""), str):
        return from_texts(value or None for value in values)
    return pa.array(values)


def _with_labels(column: pa.Array, labels: Mapping[Any, str]) -> pa.Array:
    """Return the column with its labels in place of their codes, unless most of its distinct values have none."""
    if not labels:
        return column
    coded = encode(column)
    found = [labels.get(code) for code in coded.values.to_pylist()]
    labelled = len(found) - found.count(None)
    unlabelled = found.count(None) - coded.values.null_count
    if labelled < unlabelled:
        return column
    if unlabelled:
        found = [label or code for label, code in zip(found, labels_of(coded.values).to_pylist(), strict=True)]
    return from_texts(found).dictionary_encode().take(from_numpy(coded.indices))


read = LabelledFile
