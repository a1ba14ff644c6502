"""Every snippet and `cyclesmith` command in the manual runs, page by page, and so does every example."""

import os
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples/qm9.py"})  # That one has its own test.
SHORT_BUDGET = " --evaluations 8 --set test_episodes=2"  # For the long runs, which stand in console blocks.


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page_runs(page, run):
    if page.stem == "water" and not os.environ.get("CYCLESMITH_SKF"):
        pytest.skip("set CYCLESMITH_SKF to a folder of mio-1-1 Slater-Koster files")
    names = {"__name__": "snippet"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif file_name := re.match(r"# (\S+\.toml)\n", code):
            Path(file_name[1]).write_text(code)
        elif language in ("sh", "console"):
            for line in re.findall(r"^(?:\$ )?cyclesmith (.*)", code.replace("\\\n", " "), re.MULTILINE):
                if "--scheduler" in line:  # The tests of the cluster start one, and run this.
                    continue
                outcome = run(line + (SHORT_BUDGET if language == "console" else ""))
                assert outcome.status == 0, f"{line}\n{outcome.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_runs(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
