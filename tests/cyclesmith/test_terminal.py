"""The program as a process among others: its output may fail, and it may be stopped."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import cycles
import discovery

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and signals")

PROGRAM = f"{sys.executable} -m cyclesmith"


@pytest.mark.parametrize(
    ("redirection", "status"), [("2>&1 | true", 0), ("> /dev/full", 2), (">&- 2>&- <&-", 0)]
)
def test_results_are_saved_whatever_happens_to_the_terminal(tmp_path, redirection, status):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True")
    steam = "rankine --sweep T_h=700,800 --set P_min=10kPa --set P_max=10MPa"
    line = f"set -o pipefail; {PROGRAM} derive {steam} --out here {redirection}"
    notebook = os.environ | {"MPLBACKEND": "module://absent.backend_inline"}
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, env=notebook, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)
    assert len(json.loads((tmp_path / "here/result.json").read_text())["rows"]) == 2
    assert (tmp_path / "here/sweep.png").exists()


def test_a_fault_does_not_pass_for_a_failed_validation(run):
    Path("faulty.py").write_text("def make():\n    return 1 / 0\n")
    status, _, err = run("train faulty.py:make")
    assert (status, "ZeroDivisionError" in err) == (3, True)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_workers_leave_with_their_search(tmp_path, stop):
    line = f"{PROGRAM} train CartPole-v1 --workers 1 --evaluations 100000000 --set test_episodes=10000000"
    # A job in the background ignores Ctrl-C, and its children would inherit that.
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(line.split(), cwd=tmp_path, stderr=subprocess.PIPE, text=True, **heeding) as search:
        assert "Searching" in search.stderr.readline()
        children = psutil.Process(search.pid).children()
        deadline = time.monotonic() + 60
        while search.poll() is None:
            search.send_signal(stop if time.monotonic() < deadline else signal.SIGKILL)
            time.sleep(0.3)
        assert "Traceback" not in search.communicate(timeout=20)[1]  # which waits for all that share the pipe
    assert children
    assert search.returncode in (130, -stop)


def test_a_checkpoint_that_cannot_be_replaced_does_not_end_a_search(tmp_path, monkeypatch):
    def busy(*_):
        raise PermissionError(errno.EACCES, "The file is in use")

    def lock(*_):
        monkeypatch.setattr("discovery.agents.genetic.checkpoints.write_atomically", busy)

    with pytest.warns(UserWarning, match="The file is in use"):
        assert discovery.discover("stirling", out=tmp_path, progress=lock).is_optimal


def test_a_real_fluid_adds_nothing_to_either_stream_and_changes_no_digit(tmp_path):
    values = {"P_min": 1e4, "P_max": 15e6, "T_h": 800}
    line = f"{PROGRAM} derive rankine --json" + "".join(f" --set {name}={x}" for name, x in values.items())
    done = subprocess.run(line.split(), cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert json.loads(done.stdout)["work"]["value"] == cycles.named("rankine", **values).value("work")
