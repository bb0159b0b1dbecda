"""What indexing found in each file, kept in the source's notes so that an unchanged file is not opened again."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from driftmon.config import FileSource
from driftmon.config.stated import SOURCE_KEYS, stated_settings
from driftmon.histograms.codebook import NO_CODEBOOK, Codebook, Question
from driftmon.sources.arrivals import Arrival
from driftmon.sources.base import Notes, Scope
from driftmon.sources.counting.contents import Extent, SetAside, TableContents
from driftmon.sources.files.lake.base import LakeColumn
from driftmon.sources.files.listing import DataFile
from driftmon.sources.files.path_filter import ValuesInScope
from driftmon.windows import Calendar

# The fields of a `TimeForm`, whose class cannot be imported without pyarrow.
StoredForm = dict[str, str | None]

_FILE = "file:"
_COLUMNS = "columns:"
_TABLE_COLUMNS = "table_columns"
_SECONDS_BETWEEN_WRITES = 2


@dataclass(frozen=True)
class IndexedFile:
    """What one version of a file holds, and how it was read."""

    version: str
    contents: TableContents
    form: StoredForm | None
    # See `FileStorage.ending`.
    ending: int | None
    # Where reading stops, short of a line that was still being written.
    cut: int | None


class FileEnd(NamedTuple):
    """How far a file had come, which shows later whether it was appended to."""

    size: int
    ending: int | None


def digest(value: object) -> str:
    """Return a short hash of a JSON value."""
    return blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=10).hexdigest()


def _spelt_out(calendar: Calendar | None) -> str:
    """Return a calendar in the words that stored notes were made under. Any others would have all files read again."""
    return "None" if calendar is None else f"Calendar(window={calendar.window!r}, zone={calendar.zone!r})"


class Inventory:
    """A file source's notes. Their keys and digests are stored, so changing one has every file read again."""

    def __init__(self, notes: Notes, config: FileSource, scope: Scope) -> None:
        self._notes = notes
        self._horizon = scope.horizon
        self._stored = dict(notes.read())
        self._changes: dict[str, Any] = {}
        self._written = time.monotonic()
        reading = stated_settings(config, always=SOURCE_KEYS, without=["path"])
        self._reading = digest([reading, scope.time, scope.time_format])
        self._grouping = digest([self._reading, _spelt_out(scope.calendar), scope.segment_by, scope.start])
        self._times = digest([scope.time, scope.time_format])

    def version_of(self, file: DataFile) -> str:
        """Return a text that differs whenever the file may give other rows."""
        version = f"{self._reading} {file.size} {file.changed} {file.constants or ''}"
        if file.in_table:
            column_changes, _ = self._stored[_TABLE_COLUMNS]
            version += f" {column_changes} {digest(file.in_table.deletions)}"
        return version

    def note_table_columns(self, columns: Mapping[str, LakeColumn]) -> None:
        """Note a lake table's columns. Renaming or dropping one changes every file's version; adding one does not."""
        ids = {name: column.id for name, column in columns.items()}
        changes, earlier = self._stored.get(_TABLE_COLUMNS, (0, {}))
        only_added = earlier.items() <= ids.items()
        self._change(_TABLE_COLUMNS, [changes if only_added else changes + 1, ids])

    def record_of(self, file: DataFile) -> IndexedFile | None:
        """Return what is known of a file, or None if it must be read."""
        note = self._get(_FILE + file.name, self._grouping)
        if note is None or note["version"] != self.version_of(file):
            return None
        future_rows, nearest_future = note["future"]
        if future_rows and nearest_future <= self._horizon:
            return None
        contents = TableContents(
            self._stored[_COLUMNS + note["columns"]],
            dict(note["windows"]),
            [Extent(*extent) for extent in note["extents"]],
            [Arrival(tuple(key), window, rows) for key, window, rows in note["arrivals"]],
            note["timed"],
            SetAside(*note["unreadable"]),
            future_rows,
            nearest_future,
            self._codebook(note),
            self._stored[_COLUMNS + note["types"]] if "types" in note else {},
        )
        return IndexedFile(note["version"], contents, note["form"], note["ending"], note.get("cut"))

    def add(self, file: DataFile, record: IndexedFile) -> None:
        """Note what a file holds. Notes are written every few seconds, so that a kill loses little."""
        contents = record.contents
        # Most files have the same columns, which are noted once.
        columns = digest(contents.columns)
        self._change(_COLUMNS + columns, list(contents.columns))
        note: dict[str, Any] = {
            "version": record.version,
            "columns": columns,
            "windows": list(contents.windows.items()),
            "extents": contents.extents,
            "arrivals": contents.arrivals,
            "timed": contents.timed,
            "unreadable": contents.unreadable,
            "future": [contents.future_rows, contents.nearest_future],
            "form": record.form,
            "ending": record.ending,
        }
        if contents.codebook:
            note["codebook"] = digest(contents.codebook)
            self._change(_COLUMNS + note["codebook"], contents.codebook)
        if contents.types:
            note["types"] = digest(contents.types)
            self._change(_COLUMNS + note["types"], contents.types)
        if record.cut:
            note["cut"] = record.cut
        self._change(_FILE + file.name, [self._grouping, note])
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self.write()

    def keep_only(self, files: list[DataFile]) -> None:
        """Forget all files but these."""
        kept = {_FILE + file.name for file in files}
        notes = [self._stored[key][1] for key in kept if key in self._stored]
        kept |= {_COLUMNS + note[key] for note in notes for key in ("columns", "codebook", "types") if key in note}
        for key in [key for key in self._stored if key.startswith((_FILE, _COLUMNS)) and key not in kept]:
            self._change(key, None)

    @property
    def form(self) -> StoredForm | None:
        """The form of the source's times, once a file has settled it."""
        form: StoredForm | None = self._get("time_form", self._times)
        return form

    @form.setter
    def form(self, form: StoredForm) -> None:
        self._change("time_form", [self._times, form])

    @property
    def values_in_scope(self) -> ValuesInScope:
        """What `PathFilter` decided in earlier runs."""
        return self._get("verdicts", self._grouping) or {}

    @values_in_scope.setter
    def values_in_scope(self, values: ValuesInScope) -> None:
        self._change("verdicts", [self._grouping, values] if values else None)

    @property
    def unfinished(self) -> FileEnd | None:
        """The end of the last file that could not be read and ended in the middle of a line."""
        note = self._stored.get("mark")
        return FileEnd(*note) if note else None

    @unfinished.setter
    def unfinished(self, end: FileEnd) -> None:
        self._change("mark", list(end))

    @property
    def holds_logs(self) -> bool:
        """Whether an unfinished line was ever seen to be continued."""
        return "holds_logs" in self._stored

    def note_logs(self) -> None:
        """Note that the source's files are logs, which are read while they are written."""
        self._change("holds_logs", True)

    @property
    def orders_checked(self) -> str | None:
        """A digest of the files that were last found each to show its own order of day and month."""
        return self._stored.get("orders_checked")

    @orders_checked.setter
    def orders_checked(self, files: str) -> None:
        self._change("orders_checked", files)

    def write(self) -> None:
        """Store the notes that have changed."""
        if self._changes:
            self._notes.write(self._changes)
        self._changes = {}
        self._written = time.monotonic()

    def _codebook(self, note: Mapping[str, Any]) -> Codebook:
        if "codebook" not in note:
            return NO_CODEBOOK
        stored = self._stored[_COLUMNS + note["codebook"]]
        return {name: Question(title, tuple(answers)) for name, (title, answers) in stored.items()}

    def _get(self, key: str, settings: str) -> Any:
        """Return a note, unless it was made under other settings than those with this digest."""
        noted_under, note = self._stored.get(key, (None, None))
        return note if noted_under == settings else None

    def _change(self, key: str, note: object) -> None:
        if note == self._stored.get(key):
            return
        self._changes[key] = note
        if note is None:
            del self._stored[key]
        else:
            self._stored[key] = note
