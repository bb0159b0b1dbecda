import pytest

from driftmon.sources.formats.stored import StoredFile


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that have been opened."""
    names = []
    open_file = StoredFile.__init__

    def watched(file, filesystem, path, *how):
        names.append(path.rpartition("/")[2])
        open_file(file, filesystem, path, *how)

    monkeypatch.setattr(StoredFile, "__init__", watched)
    return names
