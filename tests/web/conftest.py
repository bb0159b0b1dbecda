from contextlib import ExitStack

import pytest

from tests.project import Project
from tests.web.site import SHOP, application, shop_rows


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A project that has run. Tests share it, so none may change it."""
    project = Project(tmp_path_factory.mktemp("shop"))
    project.write("shop.parquet", shop_rows())
    project.configure(SHOP)
    project.cli("run", "--once")
    return project


@pytest.fixture
def visit():
    """Gives a client of a project's pages."""
    with ExitStack() as stack:
        yield lambda project, **options: stack.enter_context(application(project, **options)).test_client()
