"""`rename`: a file whose columns go by their present names."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from driftmon.histograms.codebook import Codebook
from driftmon.sources.formats.base import Part, TableFile
from driftmon.sources.names import columns_by_title, is_question_number, match_columns, plain_name


class RenamedFile(TableFile):
    """A file under `rename`. A column keeps its name where the file has another of the new name."""

    def __init__(self, file: TableFile, rename: Mapping[str, str]) -> None:
        self._file = file
        by_name = {own: new for old, new in rename.items() if (own := file.find([old], by_wording=False))}
        self._new_names = _without_clashes(_by_question_text(file.codebook, rename) | by_name, file.columns)
        self._own_names = {new: own for own, new in self._new_names.items()}
        self.columns = [self._new_names.get(name, name) for name in file.columns]
        self.rows = file.rows
        self.codebook = {self._new_names.get(name, name): entry for name, entry in file.codebook.items()}

    def find(self, names: Sequence[str], *, by_wording: bool = True) -> str | None:
        """Return the present name of a column, which in JSON may be one that the first lines lack."""
        if found := super().find(names, by_wording=by_wording):
            return found
        late = self._file.find(names, by_wording=False)
        return None if late in self._new_names else late

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield the file's parts, with their columns under the present names."""
        return self._renamed(self._file.parts(self._in_file(columns), only))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Yield the file's preview, with its columns under the present names."""
        return self._renamed(self._file.preview(self._in_file(columns)))

    def _in_file(self, columns: Sequence[str]) -> list[str]:
        return [self._own_names.get(name, name) for name in columns]

    def _renamed(self, parts: Iterator[Part]) -> Iterator[Part]:
        return (_RenamedPart(part.index, part, self._own_names) for part in parts)


@dataclass
class _RenamedPart:
    index: int
    part: Part
    own_names: Mapping[str, str]

    @property
    def rows(self) -> int:
        return self.part.rows

    def column(self, name: str) -> pa.Array:
        return self.part.column(self.own_names.get(name, name))


def _by_question_text(codebook: Codebook, rename: Mapping[str, str]) -> dict[str, str]:
    """Return the new names of the columns whose question's text is in `rename`, and of those that must make way.

    Once one question has moved, a file's numbers prove nothing: an unknown question at `Q3` becomes `Q3 | its text`.
    """
    columns = columns_by_title(codebook)
    new_names = {columns[title]: rename[text] for text, title in match_columns(rename, columns).items()}
    if all(plain_name(own) == plain_name(new) for own, new in new_names.items()):
        return new_names
    taken = {plain_name(new) for new in rename.values() if is_question_number(new)}
    in_the_way = (own for own, question in codebook.items() if question.title and plain_name(own) in taken)
    return {own: f"{own} | {codebook[own].title}" for own in in_the_way} | new_names


def _without_clashes(new_names: Mapping[str, str], columns: Sequence[str]) -> dict[str, str]:
    """Return the renamings that leave no two columns with one name."""
    taken = {plain_name(name) for name in columns if name not in new_names}
    kept = {}
    for own, new in new_names.items():
        if plain_name(new) not in taken:
            kept[own] = new
            taken.add(plain_name(new))
    # A column that keeps its name may stand in the way of another.
    return kept if len(kept) == len(new_names) else _without_clashes(kept, columns)
