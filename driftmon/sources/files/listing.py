"""Finding the data files that a path stands for."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.sources.files.patterns import Constants, Step, hive_constants
from driftmon.sources.files.storage import Disk, Entry, Storage
from driftmon.sources.formats import is_data_file

# For each of some paths' constants, whether rows with them may be in scope.
Sieve = Callable[[Sequence[Constants]], list[bool]]

_S3 = "s3://"
_HIDDEN = (".", "_", "~$")
_TEMPORARY = re.compile(r"(?i)(\.(te?mp|part|partial|crdownload|inprogress|_copying_|bak|swp)|~|\$folder\$)$|\.tmp\.")
# Hive, Athena and Firehose give their files numbers and no extension.
_NUMBERED = re.compile(r"[^.]*\d[^.]*(\.gz)?")
_TABLE_FORMATS = {"_delta_log": "a Delta", ".hoodie": "a Hudi"}
_FOLDERS_WORTH_ONE_LISTING = 8


class File(NamedTuple):
    # From the path's fixed folder on.
    name: str
    size: int
    changed: int
    constants: Constants


class Listing(NamedTuple):
    storage: Storage
    folder: str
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


def list_files(path: str, sieve: Sieve, deadline: Deadline) -> Listing:
    storage, folder, steps = _fixed_folder(path)
    if not steps:
        entry = storage.entry(folder.rstrip("/") or "/")
        if entry and not entry.is_folder:
            folder = folder.rstrip("/").removesuffix(entry.name)
            return Listing(storage, folder, [File(entry.name, entry.size, entry.changed, _constants_of(folder))])
    _refuse_tables_above(storage, folder)
    walk = _Walk(storage, folder, steps, sieve, deadline)
    return Listing(storage, folder, sorted(walk.files(), key=lambda file: file.name), walk.sieved)


def _fixed_folder(path: str) -> tuple[Storage, str, list[Step]]:
    """The path as far as it is no pattern, and the steps after that."""
    storage: Storage
    if path.startswith(_S3):
        from driftmon.sources.files.s3 import Bucket

        start, *rest = path.removeprefix(_S3).split("/")
        storage, folder = Bucket(start), f"{start}/"
    else:
        start, *rest = Path(path).absolute().parts
        storage, folder = Disk(), start.replace("\\", "/")
    steps = [Step(text) for text in rest if text]
    # A name such as `Survey [final].csv` means itself where there is such a file.
    while steps and (
        not steps[0].is_pattern or ("*" not in steps[0].literal and storage.entry(folder + steps[0].literal))
    ):
        folder += f"{steps.pop(0).literal}/"
    return storage, folder, steps


def _constants_of(folder: str) -> Constants:
    return {name: value for step in folder.split("/") for name, value in hive_constants(step).items()}


class _Walk:
    """Goes down a level at a time, so that the sieve is asked about many folders at once."""

    def __init__(self, storage: Storage, folder: str, steps: list[Step], sieve: Sieve, deadline: Deadline) -> None:
        self._storage, self._folder, self._steps, self._sieve, self._deadline = storage, folder, steps, sieve, deadline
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
        entries = self._storage.entries(self._folder + parent.name)
        _refuse_table(self._storage, self._folder + parent.name, entries)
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
            folders = sum(node.entry.is_folder for node in kept)
            if folders >= max(_FOLDERS_WORTH_ONE_LISTING, len(children) / 2):
                self._storage.expect(self._folder + parent.name)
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


def _refuse_tables_above(storage: Storage, folder: str) -> None:
    """A path may lead past a table's log, to one of its partitions or to Iceberg's `data`."""
    above, _, name = folder.rstrip("/").rpartition("/")
    if above and (name == "data" or hive_constants(name)):
        found: list[Entry | None] = []
        # The right to read a folder need not extend to those above it.
        with suppress(SourceError):
            found = [storage.entry(f"{above}/{marker}") for marker in (*_TABLE_FORMATS, "metadata")]
        _refuse_table(storage, f"{above}/", [entry for entry in found if entry])
        _refuse_tables_above(storage, above)


def _refuse_table(storage: Storage, folder: str, entries: Sequence[Entry]) -> None:
    for name in (entry.name for entry in entries if entry.is_folder):
        kind = _TABLE_FORMATS.get(name)
        if name == "metadata" and any(".metadata.json" in each.name for each in storage.entries(f"{folder}{name}/")):
            kind = "an Iceberg"
        if kind:
            raise SourceError(
                f"{folder} is {kind} table, whose files also hold rows that were deleted or replaced."
                " Read it through an engine that knows which, such as Trino or DuckDB, with `url` and `table`."
            )
