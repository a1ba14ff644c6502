import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def bench():
    """The machines, clocks and sensors of the benchmarks, which share no code with the product."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/fitting_traces.py")))
