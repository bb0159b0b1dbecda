"""Finding the data files that a path stands for."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from driftmon.deadline import Deadline
from driftmon.sources.files.patterns import Constants, Step, hive_constants
from driftmon.sources.files.storage import Disk, Entry, Storage
from driftmon.sources.files.table_formats import refuse_table, refuse_tables_above
from driftmon.sources.formats import is_data_file

# For each of some paths' constants, whether rows with them may be in scope.
PathFilter = Callable[[Sequence[Constants]], list[bool]]

_S3 = "s3://"
_HIDDEN = (".", "_", "~$")
_TEMPORARY = re.compile(r"(?i)(\.(te?mp|part|partial|crdownload|inprogress|_copying_|bak|swp)|~|\$folder\$)$|\.tmp\.")
# Hive, Athena and Firehose give their files numbers and no extension.
_NUMBERED = re.compile(r"[^.]*\d[^.]*(\.gz)?")
_FOLDERS_WORTH_ONE_LISTING = 8


class File(NamedTuple):
    # From the path's fixed folder on.
    name: str
    size: int
    changed: int
    constants: Constants


class Listing(NamedTuple):
    # By name.
    files: list[File]
    # Whether the sieve left any file or folder out.
    sieved: bool = False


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
        self.storage: Storage
        if path.startswith(_S3):
            from driftmon.sources.files.s3 import Bucket

            start, *rest = path.removeprefix(_S3).split("/")
            self.storage, self.folder = Bucket(start), f"{start}/"
        else:
            start, *rest = Path(path).absolute().parts
            self.storage, self.folder = Disk(), start.replace("\\", "/")
        self.steps = [Step(text) for text in rest if text]
        while self.steps and self._is_literal(self.steps[0]):
            self.folder += f"{self.steps.pop(0).literal}/"
        self._file: str | None = None
        if not self.steps and (entry := self.storage.entry(self.folder.rstrip("/") or "/")) and not entry.is_folder:
            self.folder, self._file = self.folder.removesuffix(f"{entry.name}/"), entry.name

    def listing(self, sieve: PathFilter, deadline: Deadline) -> Listing:
        if self._file:
            entry = self.storage.entry(self.folder + self._file)
            return Listing([File(self._file, entry.size, entry.changed, _constants_of(self.folder))] if entry else [])
        refuse_tables_above(self.storage, self.folder)
        walk = _Walk(self, sieve, deadline)
        return Listing(sorted(walk.files(), key=lambda file: file.name), walk.sieved)

    def _is_literal(self, step: Step) -> bool:
        """A name such as `Survey [final].csv` means itself where there is such a file."""
        return not step.is_pattern or ("*" not in step.literal and bool(self.storage.entry(self.folder + step.literal)))


def _constants_of(folder: str) -> Constants:
    return {name: value for step in folder.split("/") for name, value in hive_constants(step).items()}


class _Walk:
    """Goes down a level at a time, so that the sieve is asked about many folders at once."""

    def __init__(self, location: Location, sieve: PathFilter, deadline: Deadline) -> None:
        self._storage, self._folder, self._steps = location.storage, location.folder, location.steps
        self._sieve, self._deadline = sieve, deadline
        self._listed: dict[str, list[Entry]] = {}
        self._seen: set[str] = set()
        self.sieved = False

    def files(self) -> Iterator[File]:
        real = self._folder if self._storage.is_remote else Path(self._folder).resolve().as_posix()
        level = [_Node("", Entry("", True), _constants_of(self._folder), self._reach({0}), real.rstrip("/"))]
        self._seen.add(level[0].real_path)
        while level:
            nodes = self._kept([(parent, list(self._children(parent))) for parent in level])
            level = [node for node in nodes if node.entry.is_folder]
            for node in nodes:
                if not node.entry.is_folder:
                    yield File(node.name, node.entry.size, node.entry.changed, node.constants)

    def _children(self, parent: _Node) -> Iterator[_Node]:
        self._deadline.check()
        folder = self._folder + parent.name
        entries = self._listed.get(folder) or self._storage.entries(folder)
        refuse_table(self._storage, folder, entries)
        for entry in entries:
            found = [match for step in parent.steps if (match := self._match(entry, step))]
            if found:
                constants = {name: value for _, captured in found for name, value in captured.items()}
                yield _Node(
                    parent.name + entry.name + "/" * entry.is_folder,
                    entry,
                    parent.constants | constants | (hive_constants(entry.name) if entry.is_folder else {}),
                    self._reach({step for step, _ in found}) if entry.is_folder else frozenset(),
                    entry.target or f"{parent.real_path}/{entry.name}",
                )

    def _match(self, entry: Entry, place: int) -> tuple[int, Constants] | None:
        """The step that comes after the entry, and the constants in its name."""
        if place == len(self._steps) or self._steps[place].is_any_depth:
            wanted = entry.is_folder or (place == len(self._steps) and _is_data(entry.name))
            return (place, {}) if wanted and not _is_passed_over(entry) else None
        step = self._steps[place]
        if not entry.is_folder and (place + 1 < len(self._steps) or not (step.names_a_format or _is_data(entry.name))):
            return None
        asked_for = not step.is_pattern or (step.literal.startswith(_HIDDEN) and step.literal[0] == entry.name[0])
        constants = step.match(entry.name) if asked_for or not _is_passed_over(entry) else None
        return None if constants is None else (place + 1, constants)

    def _reach(self, places: set[int]) -> frozenset[int]:
        """`**` may stand for no folder at all."""
        for place, step in enumerate(self._steps):
            if place in places and step.is_any_depth:
                places.add(place + 1)
        return frozenset(places)

    def _kept(self, families: Sequence[tuple[_Node, list[_Node]]]) -> list[_Node]:
        verdicts = iter(self._sieve([node.constants for _, children in families for node in children]))
        nodes = []
        for parent, children in families:
            kept = [node for node in children if next(verdicts)]
            self.sieved |= len(kept) < len(children)
            folder, folders = self._folder + parent.name, sum(node.entry.is_folder for node in kept)
            if folders >= max(_FOLDERS_WORTH_ONE_LISTING, len(children) / 2) and folder not in self._listed:
                self._listed |= self._storage.entries_below(folder)
            nodes += kept
        # A link such as `latest` must not count its target's rows again, nor lead round in a circle.
        nodes.sort(key=lambda node: (node.entry.target is not None, node.name))
        distinct = {node.real_path: node for node in reversed(nodes) if node.real_path not in self._seen}
        self._seen.update(distinct)
        return list(distinct.values())


def _is_data(name: str) -> bool:
    return is_data_file(name) or _NUMBERED.fullmatch(name) is not None


def _is_passed_over(entry: Entry) -> bool:
    if entry.is_folder and entry.name.startswith("_") and "=" in entry.name:
        return False
    return entry.name.startswith(_HIDDEN) or entry.name == "lost+found" or _TEMPORARY.search(entry.name) is not None
