"""Parsing SPSS and Stata files with ReadStat, in a process of its own, since some damaged files make it crash.

That process runs this file as a script, so nothing here imports the rest of driftmon. It ends when its parent does.
"""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np


class Parsed(NamedTuple):
    """What ReadStat found in a file."""

    # Numbers as an array with NaN for missing; text and times as a list with None.
    values: dict[str, Any]
    # None where the file does not say.
    rows: int | None
    # Each column's variable label, in the file's order.
    titles: dict[str, str | None]
    value_labels: dict[str, dict[Any, str]]


class ParseError(Exception):
    """ReadStat refused a file, or crashed on it."""


class _ParserProcess:
    """The process that parses, started when it is first needed and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def parse(self, content: bytes, *, is_spss: bool, **options: Any) -> Parsed:
        """Parse a file's bytes. `options` are those of pyreadstat's `read_sav` and `read_dta`."""
        with self._lock:
            try:
                answer = self._ask((content, is_spss, options))
            except (OSError, EOFError, pickle.UnpicklingError):
                raise ParseError("the parser crashed on it") from None
        if isinstance(answer, str):
            raise ParseError(answer)
        return Parsed(*answer)

    def _ask(self, request: object) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Otherwise a Ctrl-C would reach it first, and pass for a damaged file.
                start_new_session=True,
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except BaseException:
            # Half an answer must not be taken for the next one.
            process.kill()
            with suppress(OSError):
                process.communicate()
            raise


parse = _ParserProcess().parse


def _answer(content: bytes, is_spss: bool, options: dict[str, Any]) -> tuple[Any, ...] | str:
    """Return the fields of `Parsed`, or the reason that there are none."""
    try:
        import pyreadstat

        read: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
        lists, metadata = read(BytesIO(content), output_format="dict", **options)
        values = {name: _packed(lists.pop(name), metadata.readstat_variable_types[name]) for name in list(lists)}
    except Exception as error:
        # On damaged bytes it raises errors of many kinds, from KeyError to OverflowError.
        return str(error) or type(error).__name__
    titles = {name: metadata.column_names_to_labels.get(name) for name in metadata.column_names}
    return values, metadata.number_rows, titles, metadata.variable_value_labels


def _packed(values: list[Any], stored_type: str) -> Any:
    first = next((value for value in values if value is not None), 0)
    if stored_type == "string" or not isinstance(first, int | float):
        return values
    return np.array(values, dtype=np.float32 if stored_type == "float" else np.float64)


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
