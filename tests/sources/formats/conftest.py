import pytest
from pyarrow.fs import LocalFileSystem

from driftmon.config import FileSource
from driftmon.sources.formats import blocks, open_file


@pytest.fixture
def opened(tmp_path):
    """Opens a file, after saving any content that is given."""

    def opened(content=None, name="data.csv", **keys):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_file(LocalFileSystem(), path.as_posix(), FileSource(path=path.as_posix(), **keys))

    return opened


@pytest.fixture
def read(opened):
    """A file's values, by column."""

    def read(content=None, name="data.csv", columns=None, **keys):
        file = opened(content, name, **keys)
        values = {column: [] for column in columns or file.columns}
        for part in file.parts(list(values)):
            for column, found in values.items():
                assert len(part.column(column)) == part.rows
                found.extend(part.column(column).to_pylist())
        return values

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 64)
