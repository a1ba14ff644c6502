import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def outside_folder(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder of {what}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def measured():
    return outside_folder("CYCLESMITH_MEASURED", "measured laboratory files")


@pytest.fixture(scope="session")
def skf():
    return outside_folder("CYCLESMITH_SKF", "mio-1-1 Slater-Koster files")
