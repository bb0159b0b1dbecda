import pytest

from driftmon.sources.files import source


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that have been opened."""
    names, open_file = [], source.open_file

    def watched(filesystem, path, *how):
        names.append(path.rpartition("/")[2])
        return open_file(filesystem, path, *how)

    monkeypatch.setattr(source, "open_file", watched)
    return names
