import subprocess
import sys

import pytest

CALLEE = (
    "from discovery.kernels import kernel\n\nSCALE = {}\n\n@kernel\ndef scaled(x):\n    return SCALE * x\n"
)
PROGRAM = """
from discovery.kernels import load

twice = load("from callee import scaled\\ndef twice(x):\\n    return scaled(scaled(x))\\n").twice
print(twice(1.0), "compiled" if twice.stats.cache_misses else "cached")
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a new process that calls a generated kernel, which calls a hand-written one."""
    monkeypatch.setenv("CYCLESMITH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "callee.py").write_text(CALLEE.format(3))
    command = [sys.executable, "-B", "-c", PROGRAM]
    return lambda: subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)


def said(process):
    return process.communicate()[0].split()


def test_two_first_runs_at_once_leave_a_cache_that_follows_its_callees(start, tmp_path):
    assert [said(process)[0] for process in [start(), start()]] == ["9.0", "9.0"]
    assert said(start()) == ["9.0", "cached"]
    (tmp_path / "callee.py").write_text(CALLEE.format(4))
    assert said(start()) == ["16.0", "compiled"]


def test_a_damaged_cache_is_rebuilt(start, tmp_path):
    said(start())
    for path in (tmp_path / "cache").iterdir():
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content if path.name.startswith("twice") else content[:20])
    assert said(start()) == ["9.0", "compiled"]
    assert said(start()) == ["9.0", "cached"]


def test_a_cache_that_cannot_be_written_costs_only_time(start, tmp_path):
    (tmp_path / "cache").write_text("a file stops even root from making the folder")
    assert said(start()) == ["9.0", "compiled"]
