import csv
import math

import numpy as np
import pytest

from spotter.errors import SpotterError
from spotter.evaluation.manifest import read_manifest
from spotter.evaluation.regions import QUARTERS, SIXTHS, box
from spotter.evaluation.simulation.geometry import project
from spotter.evaluation.tables import read_table, write_table

DOCUMENTS = {"books/Manual.pdf": 9, "a/scan.png": 1, "b/scan.png": 1, "café.pdf": 2, "=sum.pdf": 1}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "clips").mkdir()
    for name in "ab":
        (tmp_path / "clips" / f"{name}.mp4").touch()

    def read(text):
        (tmp_path / "m.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_manifest(tmp_path / "m.csv", DOCUMENTS)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "query,document,page,light\nclips/a.mp4,books/Manual.pdf,3,dim\nclips/b.mp4,,,sun\n",
        "\ufeffQuery;DOCUMENT; Page ;Light;;\r\n;;;\r\nclips\\a.mp4;Manual.pdf;3,0;dim;;"
        "\r\n\r\n.\\clips\\b.mp4;;;sun",
        "My clips\n\nlight\tpage\tquery\tdocument\n"
        "dim\t3.0\tClips/A.MP4\tBOOKS\\manual.PDF\nsun\t0\tclips/b.mp4\n",
        "sep=,\nquery, document, page, light\n"
        '"C:\\Me\\clips\\a.mp4", "D:\\books\\Manual.pdf", 03, dim\nclips/b.mp4,,,sun',
    ],
)
def test_manifests_as_spreadsheets_save_them(read, text):
    found = [(clip.query, clip.labels[0].name, clip.groups, clip.path.exists()) for clip in read(text)]
    assert found == [
        ("clips/a.mp4", ("books/Manual.pdf", 3), {"light": ["dim"]}, True),
        ("clips/b.mp4", None, {"light": ["sun"]}, True),
    ]


def test_accents_match_however_they_are_composed(read):
    assert read("query,document,page\nclips/a.mp4,cafe\u0301.pdf,2")[0].labels[0].name == ("café.pdf", 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("clips/c.mp4,Manual.pdf,1", "clips/c.mp4: no such file"),
        ("clips/a.mp4,other.pdf,1", "no document named other.pdf"),
        ("clips/a.mp4,scan.png,1", "could be a/scan.png or b/scan.png"),
        ("clips/a.mp4,Manual.pdf,10", "no page 10"),
        ("clips/a.mp4,Manual.pdf,0", "no page 0"),
        ("clips/a.mp4,Manual.pdf,", "whole number"),
        ("clips/a.mp4,Manual.pdf,1.000", "whole number"),
        (",Manual.pdf,1", "query is empty"),
        ("clips/a.mp4,,3", "page 3 has no document"),
        ("clips/a.mp4,Manual.pdf,1,0 0 400 300", "page fractions"),
        ("clips/a.mp4,Manual.pdf,1,0 0 1 nan", "page fractions"),
        ("clips/a.mp4,Manual.pdf,1,0 0 1 1 1 0 0 0.5", "round it in order"),
        ("clips/a.mp4,Manual.pdf,1,upper half", "neither a list"),
        ("clips/a.mp4,Manual.pdf,1,,1 0 0 2 0 0 0 0 1", "inverted"),
        ("clips/a.mp4,Manual.pdf,1,,,9-3", "after the last"),
        ("clips/a.mp4,Manual.pdf,1,,,10-Mar", "range such as"),
        ("clips/a.mp4,Manual.pdf,1,[0,0,1,1]", "more cells"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(SpotterError, match=f"m.csv, row 4: .*{message}"):
        read(f"query,document,page,region,homography,frames\nclips/b.mp4,,\n\n{row}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("query,document,page\n", "no rows"),
        ("query,document,page".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_no_manifest(read, text, message):
    with pytest.raises(SpotterError, match=message):
        read(text)


def test_regions_and_ranges(read):
    (clip,) = read(
        "query,document,page,region,First frame,last-frame\n"
        "clips/a.mp4,Manual.pdf,1,Top-Left,,9\n"
        "clips/a.mp4,Manual.pdf,2,bottom right sixth,10,19\n"
        'clips/a.mp4,Manual.pdf,3,"[[0,0],[1,0],[0,1]]",20,20\n'
        "clips/a.mp4,Manual.pdf,3,0.1 0.2 0.3 0.4,21,\n"
        "clips/a.mp4,café.pdf,1,top_left,30,\n"
        "clips/a.mp4,café.pdf,1,middle_left,40,\n"
    )
    assert [(x.first, x.last) for x in clip.labels[:4]] == [(0, 9), (10, 19), (20, 20), (21, math.inf)]
    regions = QUARTERS["top left"], box(0.5, 2 / 3, 1, 1), [(0, 0), (1, 0), (0, 1)], box(0.1, 0.2, 0.3, 0.4)
    for label, region in zip(
        clip.labels, [*regions, SIXTHS["top left"], box(0, 1 / 3, 0.5, 2 / 3)], strict=True
    ):
        assert np.allclose(label.region, region)


CORNERS = "query,document,page,TL x,tl_y,tr_x,tr_y,br_x,br_y,bl_x,bl_y,homography\nclips/a.mp4,"


@pytest.mark.parametrize("seed", range(5))
def test_corners_are_the_homography_that_they_imply(read, seed):
    rng = np.random.default_rng(seed)
    corners = np.roll(box(0, 0, 600, 800) + rng.uniform(-100, 100, (4, 2)), seed, 0)[:: rng.choice([1, -1])]
    cells = [f"{number:.2f}" for number in corners.ravel()]
    typed = ",".join(f'"{cell.replace(".", ",")}"' if seed % 2 else cell for cell in cells)
    (clip,) = read(f"{CORNERS}Manual.pdf,1,{typed}")
    assert project(clip.labels[0].homography, box(0, 0, 1, 1)) == pytest.approx(corners, abs=0.01)
    assert clip.groups == {}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Manual.pdf,1,0,0,9,0,9,9,0,", "lack bl_y"),
        ("Manual.pdf,1,0,0,9,0,0,9,9,9", "convex"),
        ("Manual.pdf,1,0,0,0,0,0,0,0,0", "convex"),
        ("Manual.pdf,1,0,0,9,0,9,nan,0,9", "br_y must be a number"),
        ('Manual.pdf,1,0,0,"1,200",0,9,9,0,9', "decimals or thousands"),
        ("Manual.pdf,1,0,0,9,0,9,9,0,9,1 0 0 0 1 0 0 0 1", "only one of"),
        (",,0,0,9,0,9,9,0,9", "no document"),
    ],
)
def test_bad_corners_are_named(read, row, message):
    with pytest.raises(SpotterError, match=f"row 2: .*{message}"):
        read(CORNERS + row)


def test_tables_hold_no_formulas_and_read_back(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "a;=1", 'say "hi", ok']
    write_table(tmp_path / "t.csv", [{"=name": text, "number": -1} for text in texts])
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+x", "'-x", "'@x", *texts[4:]]
    assert rows[1][1] == "-1"
    assert [row["=name"] for _, row in read_table(tmp_path / "t.csv", ["number"])] == texts
