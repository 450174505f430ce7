import gc
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

# bench/public_data.py sets up the public data sets for the tests too.
sys.path.append(str(Path(__file__).parent.parent / "bench"))


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that the cores end together."""
    items.sort(key=lambda item: not item.name.startswith("test_other_instruction_sets"))


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through all the libraries and cases again


@pytest.fixture
def rng():
    return np.random.default_rng(20260101)


@pytest.fixture
def ctrl_c_handled():
    """A shell starts its background jobs with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="session")
def data_folder():
    if "FTRL_DATA" not in os.environ:
        pytest.skip("FTRL_DATA does not name the folder of public data sets")
    return Path(os.environ["FTRL_DATA"])
