import json
import os
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from cyclesmith.cli import main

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


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a `cyclesmith` command line in an empty folder, for its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        monkeypatch.setattr("sys.argv", ["cyclesmith", *shlex.split(line, comments=True)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run_command


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)
