"""Finding the data files that a path stands for."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from driftmon.deadline import Deadline
from driftmon.sources.files.lake import LakeFile, LakeTable, open_table, refuse_table, refuse_tables_above
from driftmon.sources.files.path_filter import PathFilter
from driftmon.sources.files.patterns import YEAR, Constants, PathStep, hive_constants, with_path_date
from driftmon.sources.files.storage import Disk, Entry, FileStorage
from driftmon.sources.formats import is_data_file, is_unreadable
from driftmon.sources.formats.base import split_name

log = logging.getLogger(__name__)

_S3 = "s3://"
_HIDDEN = (".", "_", "~$")
_TEMPORARY = re.compile(r"(?i)(\.(te?mp|part|partial|crdownload|inprogress|_copying_|bak|swp)|~|\$folder\$)$|\.tmp\.")
# Hive, Athena and Firehose give their files numbers and no extension.
_NUMBERED = re.compile(r"[^.]*\d[^.]*(\.gz|\.bz2|\.zst)?")
_FOLDERS_WORTH_ONE_LISTING = 8


class DataFile(NamedTuple):
    """A file that is read, as its listing shows it."""

    # From the path's fixed folder on.
    name: str
    size: int
    changed: int
    constants: Constants
    # Set for a file of a lake table, which never changes.
    in_table: LakeFile | None = None


class Listing(NamedTuple):
    """The files that a path stands for."""

    # By name.
    files: list[DataFile]
    # Whether the filter left any file or folder out.
    filtered: bool = False


class _Node(NamedTuple):
    """A file or folder that the pattern leads to."""

    name: str
    entry: Entry
    constants: Constants
    # The steps that a folder's entries may match. Past the last, all do.
    steps: frozenset[int]
    real_path: str


class Location:
    """A path as a storage, the folder up to which it is no pattern, and the steps after that."""

    def __init__(self, path: str) -> None:
        self.storage: FileStorage
        if path.startswith(_S3):
            from driftmon.sources.files.s3 import S3Bucket

            start, *rest = path.removeprefix(_S3).split("/")
            self.storage = S3Bucket(start)
            self.folder = f"{start}/"
        else:
            start, *rest = Path(path).absolute().parts
            self.storage = Disk()
            self.folder = start.replace("\\", "/")
        self.steps = [PathStep(text) for text in rest if text]
        while self.steps and self._is_literal(self.steps[0]):
            self.folder += f"{self.steps.pop(0).literal}/"
        self._file: str | None = None
        entry = None if self.steps else self.storage.entry(self.folder.rstrip("/") or "/")
        if entry and not entry.is_folder:
            self.folder = self.folder.removesuffix(f"{entry.name}/")
            self._file = entry.name

    @cached_property
    def table(self) -> LakeTable | None:
        """The lake table whose folder the path names, if any, in the version that it had when first asked for."""
        return None if self._file or self.steps else open_table(self.storage, self.folder)

    def listing(self, path_filter: PathFilter, deadline: Deadline) -> Listing:
        """List the data files, but for those whose paths the filter rules out."""
        if self._file:
            entry = self.storage.entry(self.folder + self._file)
            if entry is None:
                return Listing([])
            return Listing([DataFile(self._file, entry.size, entry.changed, _constants_of(self.folder))])
        if self.table:
            return self._live_files(self.table, path_filter)
        refuse_tables_above(self.storage, self.folder)
        walk = _Walk(self, path_filter, deadline)
        files = sorted(walk.files(), key=lambda file: file.name)
        for name in _of_later_years(walk.unmatched, files):
            _warn_once(f"{self.folder}{name} is not read, since its name does not fit `path`. Rename it if it belongs.")
        return Listing(files, walk.filtered)

    def _live_files(self, table: LakeTable, path_filter: PathFilter) -> Listing:
        files = [
            DataFile(each.path.removeprefix(self.folder), each.size, 0, each.partition, each) for each in table.files
        ]
        in_scope = path_filter([with_path_date(file.constants) for file in files])
        # Unlike a folder without files, a table without rows is no sign of a wrong path.
        return Listing(sorted(compress(files, in_scope), key=lambda file: file.name), filtered=True)

    def _is_literal(self, step: PathStep) -> bool:
        """Return whether a step is no pattern. `Survey [final].csv` is none where there is such a file."""
        if not step.is_pattern:
            return True
        return "*" not in step.literal and self.storage.entry(self.folder + step.literal) is not None


def _of_later_years(names: Sequence[str], files: Sequence[DataFile]) -> list[str]:
    """Return the data files among these names whose year is after any that `files` have, as a new export's is."""
    years = (file.constants.get("year") or file.constants.get("file_year") or "" for file in files)
    newest = max(years, default="") if names else ""
    dated = ((name, re.search(YEAR, name)) for name in names if newest)
    return [name for name, year in dated if year and year[0] > newest and is_data_file(name)]


@cache
def _warn_once(sentence: str) -> None:
    log.warning("%s", sentence)


def _constants_of(folder: str) -> Constants:
    return {name: value for step in folder.split("/") for name, value in hive_constants(step).items()}


class _Walk:
    """A search for files that goes down a level at a time, so that the filter is asked about many at once."""

    def __init__(self, location: Location, path_filter: PathFilter, deadline: Deadline) -> None:
        self._storage = location.storage
        self._folder = location.folder
        self._steps = location.steps
        self._filter = path_filter
        self._deadline = deadline
        self._listed: dict[str, list[Entry]] = {}
        self._seen: set[str] = set()
        self.filtered = False
        # The files that lie where the pattern leads, and do not fit it.
        self.unmatched: list[str] = []

    def files(self) -> Iterator[DataFile]:
        """Yield each file that the pattern leads to, once."""
        real = self._folder if self._storage.is_remote else Path(self._folder).resolve().as_posix()
        level = [_Node("", Entry("", True), _constants_of(self._folder), self._reach({0}), real.rstrip("/"))]
        self._seen.add(level[0].real_path)
        while level:
            nodes = self._kept([(parent, _without_copies(list(self._children(parent)))) for parent in level])
            level = [node for node in nodes if node.entry.is_folder]
            for node in nodes:
                if not node.entry.is_folder:
                    yield DataFile(node.name, node.entry.size, node.entry.changed, node.constants)

    def _children(self, parent: _Node) -> Iterator[_Node]:
        self._deadline.check()
        folder = self._folder + parent.name
        entries = self._listed.get(folder) or self._storage.entries(folder)
        refuse_table(self._storage, folder, entries)
        for entry in entries:
            found = [match for step in parent.steps if (match := self._match(entry, step))]
            name = parent.name + entry.name
            if not found:
                if not entry.is_folder and not _is_passed_over(entry):
                    self.unmatched.append(name)
                continue
            constants = parent.constants | {key: value for _, captured in found for key, value in captured.items()}
            real_path = entry.target or f"{parent.real_path}/{entry.name}"
            if entry.is_folder:
                steps = self._reach({step for step, _ in found})
                yield _Node(f"{name}/", entry, constants | hive_constants(entry.name), steps, real_path)
            else:
                yield _Node(name, entry, constants, frozenset(), real_path)

    def _match(self, entry: Entry, place: int) -> tuple[int, Constants] | None:
        """Return the step that comes after an entry and the constants in its name, if it fits the step at `place`."""
        if place == len(self._steps) or self._steps[place].is_any_depth:
            wanted = entry.is_folder or (place == len(self._steps) and _is_data(entry.name))
            return (place, {}) if wanted and not _is_passed_over(entry) else None
        step = self._steps[place]
        is_last = place + 1 == len(self._steps)
        if not entry.is_folder and not (is_last and (step.names_a_format or _is_data(entry.name))):
            return None
        asks_for_hidden = step.literal.startswith(_HIDDEN) and step.literal[0] == entry.name[0]
        if step.is_pattern and not asks_for_hidden and _is_passed_over(entry):
            return None
        constants = step.match(entry.name)
        return None if constants is None else (place + 1, constants)

    def _reach(self, places: set[int]) -> frozenset[int]:
        """Return these steps, and those after a `**`, which may stand for no folder at all."""
        for place, step in enumerate(self._steps):
            if place in places and step.is_any_depth:
                places.add(place + 1)
        return frozenset(places)

    def _kept(self, families: Sequence[tuple[_Node, list[_Node]]]) -> list[_Node]:
        """Return the children that are in scope and not yet seen, listing ahead where most of a folder is wanted."""
        # A month's folder may hold days after `start`, so only a file's path has its whole date.
        paths = [
            node.constants if node.entry.is_folder else with_path_date(node.constants)
            for _, children in families
            for node in children
        ]
        in_scope = iter(self._filter(paths))
        nodes = []
        for parent, children in families:
            kept = [node for node in children if next(in_scope)]
            self.filtered |= len(kept) < len(children)
            folder = self._folder + parent.name
            folders = sum(node.entry.is_folder for node in kept)
            if folders >= max(_FOLDERS_WORTH_ONE_LISTING, len(children) / 2) and folder not in self._listed:
                self._listed |= self._storage.entries_below(folder)
            nodes += kept
        # A link such as `latest` must not count its target's rows again, nor lead round in a circle.
        nodes.sort(key=lambda node: (node.entry.target is not None, node.name))
        distinct = {node.real_path: node for node in reversed(nodes) if node.real_path not in self._seen}
        self._seen.update(distinct)
        return list(distinct.values())


def _without_copies(nodes: list[_Node]) -> list[_Node]:
    """Return a folder's entries but for those that were unpacked or converted beside themselves."""
    names = {node.entry.name for node in nodes}
    unreadable = set(filter(is_unreadable, names))
    stems = {split_name(name).stem for name in names - unreadable} if unreadable else set()

    def is_copy(name: str) -> bool:
        if name in unreadable:
            stem = split_name(name).stem
            return stem in stems or split_name(stem).stem in stems
        return name.rpartition(".")[0] in names and split_name(name).compression is not None

    return [node for node in nodes if not is_copy(node.entry.name)]


def _is_data(name: str) -> bool:
    """Return whether a file may hold rows. One that cannot be read is then an error, rather than a silent gap."""
    return is_data_file(name) or is_unreadable(name) or _NUMBERED.fullmatch(name) is not None


def _is_passed_over(entry: Entry) -> bool:
    """Return whether an entry is hidden or temporary."""
    if entry.is_folder and entry.name.startswith("_") and "=" in entry.name:
        return False
    return entry.name.startswith(_HIDDEN) or entry.name == "lost+found" or _TEMPORARY.search(entry.name) is not None
