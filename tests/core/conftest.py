import numpy as np
import pytest

from tests.core.kit import Daily


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def daily(project):
    return Daily(project)
