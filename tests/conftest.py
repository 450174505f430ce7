import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(20260101)


@pytest.fixture(scope="session")
def data_folder():
    if "FTRL_DATA" not in os.environ:
        pytest.skip("FTRL_DATA does not name the folder of public data sets")
    return Path(os.environ["FTRL_DATA"])
