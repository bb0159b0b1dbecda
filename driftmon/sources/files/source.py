"""Files as a source: indexing those that changed, and guarding against those that change meanwhile."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from driftmon.config import FileSource
from driftmon.deadline import Deadline
from driftmon.errors import SourceChanged, SourceError
from driftmon.sources.base import Column, CountRequest, Counts, Notes, Recheck, Scope, SegmentKey, SourceIndex
from driftmon.sources.counting.contents import IndexedTable, TableContents, index_of, no_row_kept, oldest_first
from driftmon.sources.files.inventory import FileEnd, IndexedFile, Inventory, digest
from driftmon.sources.files.listing import DataFile, Listing, Location
from driftmon.sources.files.path_filter import PathFilter
from driftmon.sources.files.patterns import PathStep, with_path_date
from driftmon.sources.formats import TableFile, open_file
from driftmon.sources.names import merge_headers, namesakes

if TYPE_CHECKING:
    from driftmon.histograms.samples import Sample
    from driftmon.sources.counting.tables import InputTable

_MOST_OPEN_FILES = 48
_MOST_OPEN_BYTES = 32 * 2**20
_SMALL_FILE = 256 * 2**10


class Files:
    """The files that a `path` stands for. What reads rows is imported late, since most runs find nothing new."""

    def __init__(self, config: FileSource, scope: Scope, notes: Notes, deadline: Deadline) -> None:
        self._config = config
        self._scope = scope
        self.deadline = deadline
        self._place = PathStep(config.path).literal
        self._inventory = Inventory(notes, config, scope)
        # By name; None until the source is indexed.
        self._records: dict[str, IndexedFile] | None = None
        self._kept_open: dict[str, tuple[int, TableFile]] = {}
        # By name; see `IndexedFile.cut`.
        self._cuts: dict[str, int | None] = {}

    def columns(self) -> list[str]:
        """Return the columns of all files or, before indexing, of a few. Each goes by its name in the newest file."""
        if self._records is not None:
            return merge_headers(self._headers())
        from driftmon.sources.counting.sampling import preview_columns

        return preview_columns([self._table(file) for file in self._files_by_date()], self.deadline)

    def index(
        self, since: int | None = None, recheck: Recheck | None = None, also: Collection[int] = ()
    ) -> SourceIndex:
        """Index the files that changed. `since` would save nothing, as an old file costs only its listing."""
        self.close()
        self._listing = self._list()
        records = {file.name: record for file in self._files if (record := self._inventory.record_of(file))}
        self._cuts = {name: record.cut for name, record in records.items()}
        try:
            if changed := [file for file in self._files if file.name not in records]:
                records |= self._index_whole_lines(changed)
            self._inventory.keep_only(self._files)
            self._check_orders(records)
        finally:
            self._inventory.write()
        self._records = {file.name: records[file.name] for file in self._files}
        tables = [
            IndexedTable(file.name, record.version, record.contents, saved=file.changed // 10**9)
            for file, record in zip(self._files, self._records.values(), strict=True)
        ]
        return index_of(tables, self._scope, self._place, self._warnings(tables))

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> Sample:
        """Draw a sample from the indexed files or, before indexing, from previews of a few."""
        from driftmon.sources.counting.sampling import sample_indexed, sample_previews

        if self._records is None:
            return sample_previews(self._with_form(self._files_by_date(), preview=True), columns, self.deadline)
        with self._reading(windows) as tables:
            return sample_indexed(tables, columns, windows, self.deadline)

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count the files that have rows in the requests' windows."""
        from driftmon.sources.counting.count import count

        windows = frozenset[int]().union(*{request.windows for request in requests})
        with self._reading(windows) as tables:
            return count(tables, self._scope, requests, segments, self.deadline)

    def close(self) -> None:
        """Close the files that were kept open."""
        self._kept_open.clear()

    @cached_property
    def _location(self) -> Location:
        return Location(self._config.path)

    @cached_property
    def _listing(self) -> Listing:
        return self._list()

    def _list(self) -> Listing:
        path_filter = PathFilter(self._scope, self._config.where, self._inventory.values_in_scope)
        listing = self._location.listing(path_filter, self.deadline)
        self._inventory.values_in_scope = path_filter.values_in_scope
        if table := self._location.table:
            self._inventory.note_table_columns(table.columns)
        return listing

    @property
    def _files(self) -> list[DataFile]:
        """The files to read. Jobs leave empty ones among their output; where all are empty, reading one says so."""
        if not self._listing.files and not self._listing.filtered:
            raise SourceError(
                f"There is no data file at {self._place}. Check `path`;"
                " of a folder's files, those of Parquet, CSV, TSV, JSON Lines, xlsx, SPSS and Stata are read."
            )
        return [file for file in self._listing.files if file.size] or self._listing.files

    def _files_by_date(self) -> list[DataFile]:
        """Return the files by what their paths give, which is all that tells of their dates before they are indexed."""
        return sorted(self._files, key=lambda file: [value or "" for value in file.constants.values()])

    def _headers(self) -> list[Sequence[str]]:
        """Return the columns of each indexed file, the newest file's last."""
        records = self._records or {}
        return [contents.columns for contents in oldest_first(record.contents for record in records.values())]

    def _warnings(self, tables: Sequence[IndexedTable]) -> list[str]:
        if self._config.where and not any(table.contents.windows or table.contents.timed for table in tables):
            return [no_row_kept(self._place)]
        warnings = []
        if empty := [file for file in self._listing.files if not file.size]:
            files = "1 empty file" if len(empty) == 1 else f"{len(empty):,} empty files"
            warnings.append(f"Passed over {files}, such as {self._path(empty[0])}.")
        for file in self._files:
            if self._cuts.get(file.name):
                warnings.append(f"The last line of {self._path(file)} is unfinished, and is left for later.")
        return warnings

    def _path(self, file: DataFile) -> str:
        path = file.in_table.path if file.in_table else self._location.folder + file.name
        shown = path.encode(errors="replace").decode()
        if shown != path:
            raise SourceError(f"The name of {shown} is not UTF-8. Rename it.")
        return path

    def _table(self, file: DataFile, record: IndexedFile | None = None) -> InputTable:
        from driftmon.sources.counting.tables import InputTable
        from driftmon.values.times import TimeForm

        stored = record.form if record else self._inventory.form
        return InputTable(
            place=self._path(file),
            open=partial(self._open, file),
            scope=self._scope,
            where=self._config.where,
            constants=with_path_date(file.constants),
            form=TimeForm(**stored) if stored else None,
            contents=record.contents if record else TableContents(),
            is_small=file.size <= _SMALL_FILE,
            is_remote=self._location.storage.is_remote,
        )

    def _open(self, file: DataFile) -> TableFile:
        """Open a file. The first few stay open from indexing to counting, since a workbook is slow to read again."""
        if file.name in self._kept_open:
            return self._kept_open[file.name][1]
        filesystem = self._location.storage.filesystem
        if file.in_table and self._location.table:
            from driftmon.sources.files.lake.rows import open_live_rows

            table = open_live_rows(filesystem, file.in_table, self._location.table.columns, self._config)
        else:
            # What is appended after the listing may end in the middle of a line.
            table = open_file(filesystem, self._path(file), self._config, self._cuts.get(file.name) or file.size)
        sizes = [size for size, _ in list(self._kept_open.values())]
        if len(sizes) < _MOST_OPEN_FILES and sum(sizes) < _MOST_OPEN_BYTES:
            self._kept_open[file.name] = file.size, table
        return table

    def _with_form(self, files: Sequence[DataFile], preview: bool = False) -> list[InputTable]:
        """Return the files as tables, with the form of their times inferred if none is known yet."""
        from driftmon.sources.counting.indexing import form_of

        tables = [self._table(file) for file in files]
        if self._inventory.form or not tables:
            return tables
        form = form_of(tables, self.deadline, preview)
        return [replace(table, form=form) for table in tables]

    def _index_whole_lines(self, files: Sequence[DataFile]) -> dict[str, IndexedFile]:
        """Index files, leaving out a log's last line if it cannot be read. In any other file, that is damage."""
        storage = self._location.storage
        end = self._inventory.unfinished
        if end and not self._inventory.holds_logs and any(self._grew(file, end) for file in files):
            self._inventory.note_logs()
        logs = files if self._inventory.holds_logs else ()
        last_lines = {file.name: storage.last_line(self._path(file), file.size) for file in logs}
        try:
            records = self._index_files([file for file in files if not last_lines.get(file.name)])
        except SourceError:
            last = max(files, key=lambda file: file.changed)
            if storage.last_line(self._path(last), last.size):
                self._inventory.unfinished = FileEnd(last.size, storage.ending(self._path(last), last.size))
            raise
        for file in (file for file in logs if last_lines[file.name]):
            try:
                records |= self._index_files([file])
            except SourceError:
                self._kept_open.pop(file.name, None)
                self._cuts[file.name] = last_lines[file.name]
                records |= self._index_files([file])
        return records

    def _check_orders(self, records: Mapping[str, IndexedFile]) -> None:
        """Where files differ in their order of day and month, refuse one whose dates do not show their own."""
        first_files: dict[str, str] = {}
        for name, record in records.items():
            if order := (record.form or {}).get("order"):
                first_files.setdefault(order, name)
        if len(first_files) < 2:
            return
        versions = digest({name: record.version for name, record in records.items()})
        if versions == self._inventory.orders_checked:
            return
        from driftmon.sources.counting.indexing import form_of
        from driftmon.values.times import UnclearDates

        for file in self._files:
            try:
                form_of([self._table(file)], self.deadline)
            except UnclearDates as error:
                both = " and ".join(f"{name} has the {order}" for order, name in first_files.items())
                fault = f"the dates in {self._path(file)} could have either, while {both}"
                raise UnclearDates(f"The order of day and month has changed: {fault}. Write them alike.") from error
        self._inventory.orders_checked = versions

    def _grew(self, file: DataFile, end: FileEnd) -> bool:
        """Return whether a file has only been appended to since it had this end."""
        is_longer = file.size > end.size and end.ending is not None
        return is_longer and end.ending == self._location.storage.ending(self._path(file), end.size)

    def _index_files(self, files: Sequence[DataFile]) -> dict[str, IndexedFile]:
        from driftmon.sources.counting.indexing import index_tables

        records = {}
        # A change that does not end in an error is found when the file is counted.
        with self._blaming_changes(files):
            for file, table in zip(files, index_tables(self._with_form(files), self.deadline), strict=True):
                form = asdict(table.form) if table.form else None
                if form and not any((self._inventory.form or {}).values()):
                    self._inventory.form = form
                ending = self._location.storage.ending(table.place, file.size)
                version = self._inventory.version_of(file)
                records[file.name] = IndexedFile(version, table.contents, form, ending, self._cuts.get(file.name))
                self._inventory.add(file, records[file.name])
                self.deadline.progress("Reading files", len(records), len(files))
        return records

    @contextmanager
    def _reading(self, windows: Collection[int] | None) -> Iterator[list[InputTable]]:
        """Give the files with rows in these windows, and fail if one was rewritten since it was indexed."""
        records = self._records or {}
        files = self._files
        if windows is not None:
            wanted = frozenset(windows)
            files = [file for file in files if not wanted.isdisjoint(records[file.name].contents.windows)]
        ambiguous = namesakes(set(map(tuple, self._headers())))
        with self._blaming_changes(files):
            yield [replace(self._table(file, records[file.name]), namesakes=ambiguous) for file in files]
        for file, now in self._changed(files):
            # Rows that were appended meanwhile are left for the next run, which sees that the file has changed.
            if not (now and self._grew(now, FileEnd(file.size, records[file.name].ending))):
                raise SourceChanged(f"{self._path(file)} changed while it was being read.")

    @contextmanager
    def _blaming_changes(self, files: Sequence[DataFile]) -> Iterator[None]:
        """Turn an error into `SourceChanged` if a file changed, as one that is being written may look damaged."""
        try:
            yield
        except SourceError as error:
            for file, _ in self._changed(files):
                raise SourceChanged(f"{self._path(file)} changed while it was being read. {error}") from error
            raise

    def _changed(self, files: Sequence[DataFile]) -> list[tuple[DataFile, DataFile | None]]:
        """Return the files that differ from their listing, each with what it is now, if it is still there."""
        present = {file.name: file for file in self._list().files}
        return [(file, present.get(file.name)) for file in files if present.get(file.name) != file]
