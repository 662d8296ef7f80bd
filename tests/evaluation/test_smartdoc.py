"""SmartDoc's ground truth and its measure."""

import json

import cv2
import numpy as np
import pytest

from spotter.cli import main
from spotter.errors import SpotterError
from spotter.evaluation.manifest import read_manifest
from spotter.evaluation.regions import PAGE, page_jaccard
from spotter.evaluation.simulation.geometry import project

TRUE = np.array([[400, 30, 100], [-20, 500, 80], [0.05, 0.1, 1]])
DOCUMENTS = {"models/tax002.png": 1, "models/tax003.png": 1}


def moved(x):
    """The true homography, off by that share of the page's width."""
    return TRUE @ [[1, 0, x], [0, 1, 0], [0, 0, 1]]


def ground_truth(*homographies):
    frames = ""
    for index, homography in enumerate(homographies, 1):
        corners = (
            []
            if homography is None
            else zip(("tl", "tr", "br", "bl"), project(homography, PAGE), strict=True)
        )
        points = "".join(
            sorted(f'<point name="{name}" x="{x:.3f}" y="{y:.3f}"/>' for name, (x, y) in corners)
        )
        frames += f'<frame index="{index}" rejected="{str(not points).lower()}">{points}</frame>'
    return f'<ground_truth version="0.2"><segmentation_results>{frames}</segmentation_results></ground_truth>'


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("seed", range(8))
def test_the_whole_page_jaccard_is_that_of_the_outlines_drawn_on_the_page(seed):
    rng = np.random.default_rng(seed)
    outline = np.float32(PAGE + rng.uniform(-0.2, 0.2, (4, 2)))
    found = TRUE @ cv2.getPerspectiveTransform(np.float32(PAGE), outline) * rng.choice([-3, 2])
    a, b = (
        cv2.fillPoly(np.zeros((2000, 2000), "u1"), [np.int32(p * 1000 + 500)], 1) for p in (PAGE, outline)
    )
    assert page_jaccard(found, TRUE) == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.003)


def test_an_outline_that_crosses_the_horizon_scores_nothing():
    assert page_jaccard(TRUE @ [[1, 0, 0], [0, 1, 0], [0, -2, 1]], TRUE) == 0


def test_the_data_set_needs_no_manifest(tmp_path):
    for video, truth in ("background01",) * 2, ("videos/background00", "truth/background00_gt"):
        put(tmp_path / video / "tax002.avi")
        put(tmp_path / truth / "tax002.gt.xml", ground_truth(TRUE, None))
    first, second = read_manifest(tmp_path, DOCUMENTS)
    assert (first.query, second.query) == ("background01/tax002.avi", "videos/background00/tax002.avi")
    assert second.groups == {"background": ["background00"], "type": ["tax"]}
    assert [(x.name, x.first, x.last) for x in first.labels] == [
        (("models/tax002.png", 1), 0, 0),
        (None, 1, 1),
    ]
    assert first.labels[0].homography == pytest.approx(TRUE, abs=0.01)
    (alone,) = read_manifest(tmp_path / "background01/tax002.gt.xml", DOCUMENTS)
    assert alone.path == first.path
    with pytest.raises(SpotterError, match="needs one indexed document named tax002"):
        read_manifest(tmp_path, {"other.png": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<ground_truth>", "not valid XML"),
        ("<html/>", "has no frames"),
        (ground_truth(TRUE).replace('"tl"', '"top"'), "frame '1': .*lack tl_x"),
        (ground_truth(TRUE).replace('index="1"', 'index="0"'), "numbered from 1"),
        (ground_truth(TRUE, TRUE).replace('index="2"', 'index="1"'), "listed once"),
        (ground_truth(None).replace("true", "false"), "no corners"),
    ],
)
def test_bad_ground_truth_is_named(tmp_path, text, message):
    put(tmp_path / "tax002.avi")
    with pytest.raises(SpotterError, match=f"tax002.gt.xml.*{message}"):
        read_manifest(put(tmp_path / "tax002.gt.xml", text), DOCUMENTS)


def test_misses_and_empty_frames_count_in_the_mean(library_path, tmp_path):
    # Exact, half a page off, missed, the wrong page, rightly empty, and a false accept.
    answers = [(1, TRUE), (1, moved(0.5)), None, (2, TRUE), None, (1, TRUE)]
    put(tmp_path / "a.xml", ground_truth(*[TRUE] * 4, None, None))
    manifest = put(tmp_path / "m.csv", "query,document,page,smartdoc_xml\na.avi,manual.pdf,1,a.xml")
    lines = []
    for frame, answer in enumerate(answers):
        spots = (
            [{"document": "manual.pdf", "page": answer[0], "homography": answer[1].tolist()}]
            if answer
            else []
        )
        lines.append(json.dumps({"source": "a.avi", "frame": frame, "size": [1920, 1080], "spots": spots}))
    results = put(tmp_path / "r.jsonl", "\n".join(lines))
    assert (
        main([*map(str, ["eval", library_path, manifest, "--results", results, "--report", tmp_path])]) == 0
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["page_jaccard"]["mean"] == pytest.approx((1 + 1 / 3 + 0 + 0 + 1 + 0) / 6, abs=0.001)
