"""The guide in docs/evaluation.md, `benchmark`, and the tables that a comparison exports."""

import csv
import json
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from spotter.cli import main
from spotter.evaluation.report.formats import Table, as_latex, as_markdown
from spotter.evaluation.tables import read_table

MANUAL = Path(__file__).parents[2] / "docs/evaluation.md"
BENCHMARK = "benchmark manuals trial/manifest.csv --frames 1 --sample 2 --jobs 1"


def run(line):
    return main(shlex.split(line))


@pytest.fixture(scope="module")
def _guided(documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "manuals").mkdir()
    shutil.copy(documents / "manual.pdf", folder / "manuals")
    guide = MANUAL.read_text("utf-8").split("\n## ")[1]
    commands = re.findall(r"^spotter (.*)", guide, re.MULTILINE)
    with chdir(folder):
        assert [run(command) for command in commands] == [0] * 5
    return folder


@pytest.fixture
def guided(_guided, tmp_path, monkeypatch):
    """The working folder is a copy of one in which the guide has been followed."""
    monkeypatch.chdir(shutil.copytree(_guided, tmp_path / "copy"))


def test_the_guide_gives_what_it_promises(guided):
    rows = [row for _, row in read_table(Path("results/results.csv"), ["report"])]
    assert [row["method"] for row in rows if not row["group"]] == ["cells", "orb"]
    assert len(rows) == 2 * (1 + 7) and float(rows[0]["video_accuracy"]) > 0.8
    for name in "results/index.html", "results/tables.md", "results/tables.tex", "ablation.tex":
        text = Path(name).read_text("utf-8")
        for words in "Search time, median", "Tracking time, median", "Frame accuracy, by view":
            assert words in text, name


def test_the_terminal_shows_differing_settings_and_the_chosen_groups(guided, capsys):
    assert run("compare results/cells untracked --by View --measures page-jaccard,search_ms") == 0
    out = capsys.readouterr().out
    assert re.search(r"recognition.track +True +False", out) and "recognition.hold" not in out
    assert "Whole-page Jaccard, mean, by view" in out and "Search time, median, by view" in out
    assert "not significant" in out and "Frame accuracy, by" not in out
    assert (run("compare untracked --by colour"), run("compare untracked --measures speed")) == (2, 2)


def test_a_report_of_the_first_release_is_still_compared(guided, capsys):
    summary = json.loads(Path("untracked/summary.json").read_text())
    for some in summary, *summary["groups"]["view"].values():
        del some["page_jaccard"], some["search_ms"], some["tracking_ms"]
    Path("untracked/summary.json").write_text(json.dumps(summary))
    assert run("compare untracked results/cells --csv both.csv --measures search_ms") == 0
    assert re.search(r"Search time, median +- +\d", capsys.readouterr().out)


def test_a_file_sets_a_methods_options_and_a_second_run_follows_the_folder(guided, documents, capsys):
    Path("few.toml").write_text('[index]\nmethod = "orb"\n[method]\ndpi = 60\n[recognition]\ntrack = false')
    extra = Path(shutil.copy(documents / "letters.pdf", "manuals"))
    for pages in 9, 6:
        assert run(f"{BENCHMARK} --methods orb,few.toml --report again --json") == 0
        plain, few = json.loads(capsys.readouterr().out)["reports"]
        assert (plain["library"]["pages"], few["library"]["pages"], few["report"]) == (pages, pages, "few")
        assert few["settings"]["method_options"]["dpi"] == 60 != plain["settings"]["method_options"]["dpi"]
        extra.unlink(missing_ok=True)
    text = Path("again/tables.md").read_text()
    assert re.search(r"options.dpi \| \d+ \| 60", text) and "| recognition.track | True | False |" in text


@pytest.mark.parametrize("methods", ["cells,sfit", "cells,cells", ",", "cells,bad.toml"])
def test_a_wrong_method_stops_the_run_before_any_work(guided, methods):
    Path("bad.toml").write_text('[index]\nmethod = "orb"\n[method]\ndip = 60')
    assert run(f"{BENCHMARK} --methods {methods} --report new") == 2
    assert not Path("new").exists()


def test_exports_replace_only_earlier_exports(guided):
    assert (
        run("compare untracked --markdown results/tables.md --csv results/results.csv --latex ablation.tex")
        == 0
    )
    (mine := Path("results/tables.tex")).write_text("mine")
    for form in "markdown", "csv", "latex":
        assert run(f"compare untracked --{form} {mine.as_posix()}") == 1
    assert run(f"{BENCHMARK} --methods cells --report results") == 1
    assert run("compare untracked --csv untracked/frames.csv --overwrite") == 1
    assert mine.read_text() == "mine"


def test_a_users_text_stays_text_in_every_export(guided):
    summary = json.loads(Path("untracked/summary.json").read_text())
    views = summary["groups"]["view"]
    views["=1+1|<b>\n\\input{x} 5%"] = views.pop("steep")
    Path("untracked/summary.json").write_text(json.dumps(summary))
    assert run("compare untracked --html a.html --markdown a.md --csv a.csv --latex a.tex") == 0
    assert "=1+1|&lt;b&gt;" in Path("a.html").read_text()
    assert r"| =1+1\|\<b\> \\input{x} 5% |" in Path("a.md").read_text()
    assert r"\textless{}b\textgreater{} \textbackslash{}input\{x\} 5\% &" in Path("a.tex").read_text()
    with Path("a.csv").open(newline="") as file:
        assert list(csv.DictReader(file))[-1]["value"].startswith("'=1+1")


@pytest.mark.parametrize("seed", range(10))
def test_no_text_adds_a_cell_a_row_or_a_command(seed):
    rng = np.random.default_rng(seed)
    title, *cells = ("".join(rng.choice(list("a \n\r\\|&%$#_{}[]<>~^*`"), 12)) for _ in range(5))
    tables = [Table(title, cells[:2], [cells[2:]])]
    markdown = re.sub(r"\\.", "", as_markdown(tables)).splitlines()
    assert [line.count("|") for line in markdown] == [0, 0, 3, 3, 3] and "<" not in "".join(markdown)
    latex = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*`]\}|[a ]", "", as_latex(tables))
    assert latex == re.sub("[a ]", "", as_latex([Table("", ["", ""], [["", ""]])]))
