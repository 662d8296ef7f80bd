"""`spotter find` and `spotter eval` on a real library."""

import json
import shutil

import cv2
import numpy as np
import pytest

from spotter import Library
from spotter.cli import main
from spotter.evaluation.patterns.manifest import Occurrence
from spotter.evaluation.patterns.scoring import average_precision, retrieval, right_hits
from spotter.patterns import report as sheet
from spotter.patterns.hit import Hit, iou
from spotter.results import PageName
from tests.patterns.scenes import Inks, mark, worn_pages

HEADER = "query,document,page,left,top,right,bottom,kind\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("find")
    for number, ink in enumerate(worn_pages()[0], 1):
        cv2.imwrite(str(folder / f"scan{number}.png"), ink)
    blue = np.full((*mark("emblem").shape, 3), (160, 60, 20), np.uint8)
    cv2.imwrite(
        str(folder / "logo.png"), np.dstack([blue, 255 - mark("emblem")])
    )  # Its shape is all in alpha.
    cv2.imwrite(str(folder / "absent.png"), mark("signature", seed=1))
    with Library(folder / "library") as library:
        library.add(*folder.glob("scan*.png"))
    return folder


def run(capsys, *words):
    status = main([str(word) for word in words])
    return status, capsys.readouterr()


def test_prints_one_hit_a_line_and_writes_the_sheet(folder, tmp_path, capsys):
    status, output = run(
        capsys, "find", folder / "library", folder / "logo.png", "--json", "--html", tmp_path / "a.html"
    )
    hits = {hit["document"]: hit for hit in map(json.loads, output.out.splitlines())}
    assert (status, len(hits)) == (0, 3)
    for number, box, _ in worn_pages()[1]["emblem"]:
        hit = hits[f"scan{number}.png"]
        assert hit["page"] == 1 and 0.5 < hit["score"] <= 1 and iou(hit["box"], box) > 0.9
    assert (tmp_path / "a.html").read_text().count('src="data:image/jpeg') == 7


def test_exit_statuses(folder, capsys):
    status, output = run(capsys, "find", folder / "library", folder / "absent.png")
    assert (status, output.out) == (0, "")
    status, output = run(capsys, "find", folder / "library", folder / "none.png")
    assert status == 1 and "none.png" in output.err
    assert run(capsys, "find", folder / "nowhere", folder / "logo.png")[0] == 1
    assert run(capsys, "find", folder / "library", folder / "logo.png", "--html", folder / "logo.png")[0] == 1
    words = "find", folder / "library", folder / "logo.png", "--html", folder / "twice.html"
    assert [run(capsys, *words)[0], run(capsys, *words)[0]] == [0, 0]
    (folder / "twice.html").write_text("<!doctype html>\n<title>Mine</title>")
    assert run(capsys, *words)[0] == 1


def test_follows_removals_and_additions(folder, tmp_path):
    with Library(shutil.copytree(folder / "library", tmp_path / "library")) as library:
        assert len(library.find(folder / "logo.png")) == 3
        library.remove("scan2.png")
        assert {hit.document for hit in library.find(folder / "logo.png")} == {"scan1.png", "scan3.png"}
        library.add(shutil.copy(folder / "scan2.png", tmp_path / "new.png"))
        assert "new.png" in {hit.document for hit in library.find(folder / "logo.png")}


def test_the_sheet_keeps_names_as_text(monkeypatch):
    monkeypatch.setattr(sheet, "PICTURED", 1)
    name = '<script>"&.pdf'
    html = sheet.render_hits(
        Inks([mark("emblem")]), mark("emblem"), [Hit(name, 1, 0.9, (0, 0, 1, 1), 0)] * 2, name
    )
    assert "<script" not in html and html.count("&lt;script&gt;&quot;&amp;.pdf") == 4


def test_average_precision_by_the_book():
    assert average_precision([True, False, True], 3) == pytest.approx((1 + 2 / 3) / 3)
    box, shifted = (0, 0, 0.3, 0.1), (0.1, 0, 0.4, 0.1)  # They overlap by a half.
    truth = [Occurrence(PageName("a", page), box) for page in (1, 2)]
    hits = [Hit("a", page, 1, place, 0) for page, place in ((1, box), (1, box), (3, box), (2, shifted))]
    assert right_hits(hits, truth, 0.6) == [True, False, False, False]
    assert right_hits(hits, truth, 0.4) == [True, False, False, True]
    assert retrieval(hits, truth) == pytest.approx((1 + 2 / 3) / 2)


def test_eval_scores_retrieval_and_spotting(folder, tmp_path, capsys):
    rows = [
        f"logo.png,scan{n}.png,1,{','.join(map(str, box))},logo\n" for n, box, _ in worn_pages()[1]["emblem"]
    ]
    rows += [
        "logo.png,scan1.png,1,0.8,0.9,0.9,0.95,logo\n",
        "absent.png,,,,,,,<none>\n",
    ]  # The first is not there.
    (folder / "manifest.csv").write_text(HEADER + "".join(rows))
    status, output = run(capsys, "eval", folder / "library", folder / "manifest.csv", "--report", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (status, summary["retrieval_map"], summary["spotting_map"], summary["hits_for_absent"]) == (
        0,
        1,
        0.75,
        0,
    )
    assert "Spotting mAP at IoU 0.6: 0.750" in output.out
    assert "&lt;none&gt;" in (tmp_path / "index.html").read_text()
    assert (tmp_path / summary["queries"][0]["sheet"]).exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("logo.png,scan1.png,1,10,20,300,400,", "page fractions"),
        ("logo.png,scan1.png,1,0.1,0.2,nan,0.4,", "page fractions"),
        ("logo.png,scan1.png,1,0.5,0.2,0.3,0.4,", "less than"),
        ("logo.png,other.png,1,0.1,0.2,0.3,0.4,", "no document named"),
        ("logo.png,,,0.1,0.2,0.3,0.4,", "no document"),
        ("gone.png,,,,,,,", "no picture"),
    ],
)
def test_eval_names_a_bad_row(folder, tmp_path, capsys, row, cause):
    (folder / "bad.csv").write_text(HEADER + row)
    status, output = run(capsys, "eval", folder / "library", folder / "bad.csv", "--report", tmp_path)
    assert status == 1 and "row 2" in output.err and cause in output.err
