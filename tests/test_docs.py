"""The manual is true: its snippets and commands run and print what it shows, and its links lead somewhere."""

import doctest
import os
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples/qm9.py"})  # That one has its own test.
SHORT_BUDGET = "--evaluations 8 --set test_episodes=2"  # For the commands that say how long they take.
LEEWAY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def run_commands(block, run):
    for line in re.findall(r"^cyclesmith (.*)", block.replace("\\\n", " "), re.MULTILINE):
        if "--scheduler" not in line:  # The tests of the cluster start one, and run this.
            outcome = run(re.sub("# takes .*", SHORT_BUDGET, line))
            assert outcome.status == 0, f"{line}\n{outcome.err}"


def compare_commands(block, run):
    _, *parts = re.split(r"^\$ cyclesmith (.*)\n", block.replace("\\\n", " "), flags=re.MULTILINE)
    assert parts
    for line, shown in zip(parts[::2], parts[1::2], strict=True):
        outcome = run(line)
        assert doctest.OutputChecker().check_output(shown, outcome.out, LEEWAY), f"{line}\n{outcome.out}"
        assert outcome.status == shown.startswith("Not valid"), f"{line}\n{outcome.err}"


def compare_session(block, names):
    session = doctest.DocTestParser().get_doctest(block, names, "the page", None, 0)
    failures = []
    doctest.DocTestRunner(optionflags=LEEWAY).run(session, out=failures.append, clear_globs=False)
    assert session.examples and not failures, "".join(failures)
    names.update(session.globs)


def follow(page, run):
    names = {"__name__": "snippet"}
    for language, block in blocks(page):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "pycon":
            compare_session(block, names)
        elif language == "console":
            compare_commands(block, run)
        elif language == "sh":
            run_commands(block, run)
        elif file_name := re.match(r"# (\S+\.\w+)\n", block):
            Path(file_name[1]).write_text(block, encoding="utf-8")


@each_page
def test_page_runs_and_prints_what_it_shows(page, run):
    if page.stem == "water" and not os.environ.get("CYCLESMITH_SKF"):
        pytest.skip("set CYCLESMITH_SKF to a folder of mio-1-1 Slater-Koster files")
    follow(page, run)


@pytest.mark.parametrize(
    "untrue",
    ["console\n$ cyclesmith derive otto\n...\nefficiency = 1 - r**gamma\n...", "pycon\n>>> 1 / 8\n0.126..."],
)
def test_output_that_is_not_the_real_one_is_caught(untrue, run, tmp_path):
    (tmp_path / "page.md").write_text(f"```{untrue}\n```\n")
    with pytest.raises(AssertionError):
        follow(tmp_path / "page.md", run)


@each_page
def test_no_result_stands_in_a_comment_where_it_goes_unchecked(page):
    assert [figure for _, block in blocks(page) for figure in re.findall(r" # .*\d\.\d.*", block)] == []


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", prose(page)))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in prose(PAGES[0])] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_runs(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
