"""`simulate`, `eval` and `compare`, as they are typed."""

import json
import os
import re
import shutil
import sys

import numpy as np
import pytest

from spotter import __version__
from spotter.cli import main
from spotter.evaluation.corners import COLUMNS
from spotter.evaluation.regions import PAGE
from spotter.evaluation.simulation.geometry import project
from spotter.evaluation.tables import read_table


def run(*words):
    return main([str(word) for word in words])


@pytest.fixture(scope="module")
def filmed(documents, tmp_path_factory):
    """A folder with a library, and four clips of six frames: thesis, handheld, curled and an empty desk."""
    folder = tmp_path_factory.mktemp("filmed")
    assert run("index", folder / "library", documents / "manual.pdf") == 0
    views = "thesis,handheld,curled,desk"
    assert run("simulate", folder / "library", folder, "--clips", 4, "--frames", 6, "--views", views) == 0
    return folder


@pytest.fixture
def score(filmed, tmp_path):
    def score(*flags, manifest=filmed / "manifest.csv", report="report"):
        assert run("eval", filmed / "library", manifest, "--report", tmp_path / report, *flags) == 0
        return json.loads((tmp_path / report / "summary.json").read_text())

    return score


def written(path, *lines):
    path.write_text("\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines))
    return path


def result(source, frame, page=None, **more):
    spots = [{"document": "manual.pdf", "page": page, **more}] if page else []
    return {"source": source, "frame": frame, "time": frame / 10, "ms": 2, "spots": spots}


def test_simulated_clips_are_recognised_where_their_truth_says(score, tmp_path):
    summary = score()
    assert (summary["video_accuracy"], summary["clips"], summary["frames"]) == (1, 4, 24)
    assert summary["false_accepts"] == 0
    assert summary["corner_error"]["median"] < 2
    assert summary["recall_at"]["10"]["rate"] == 1
    assert summary["time_to_first_lock"]["appearances"] == 3
    assert 0 < summary["search_bytes_per_page"] < summary["bytes_per_page"]
    assert set(summary["groups"]["view"]) == {"thesis", "handheld", "curled", "desk"}
    assert summary["version"] == __version__
    assert len(read_table(tmp_path / "report/clips.csv", ["query"])) == 4


def test_the_thesis_protocol_maps_turned_frames_back(score, filmed):
    rows = (filmed / "manifest.csv").read_text("utf-8").splitlines()[:2]
    summary = score("--protocol", "thesis", "--frames", 2, manifest=written(filmed / "one.csv", *rows))
    assert {turn: some["frame_accuracy"] for turn, some in summary["rotations"].items()} == dict.fromkeys(
        ["0", "30", "60", "90", "180"], 1
    )
    assert summary["frames"] == 10
    assert summary["jaccard"]["median"] > 0.97
    assert summary["corner_error"]["max"] < 3


def test_the_output_of_watch_scores_as_eval_does(score, filmed, tmp_path):
    clips = sorted((filmed / "clips").iterdir())
    assert run("watch", filmed / "library", *clips, "--jsonl", tmp_path / "out.jsonl") == 0
    own, other = score(), score("--results", tmp_path / "out.jsonl", report="other")
    assert other["by_clip"] == own["by_clip"]
    assert other["corner_error"]["median"] == pytest.approx(own["corner_error"]["median"], abs=0.5)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such names")
def test_failures_are_pictured_and_text_stays_text(score, filmed, tmp_path):
    page = read_table(filmed / "manifest.csv", ["page"])[0][1]["page"]
    shutil.copy(filmed / "clips/0001-thesis.mp4", tmp_path / "=<b>.mp4")
    rows = "query,document,page,<i>", f"=<b>.mp4,manual.pdf,{int(page) % 6 + 1},<script>alert(1)</script>"
    summary = score(manifest=written(tmp_path / "m.csv", *rows))
    assert (summary["video_accuracy"], summary["verdicts"]["wrong page"], summary["false_accepts"]) == (
        0,
        6,
        6,
    )
    html = (tmp_path / "report/index.html").read_text()
    assert "data:image/jpeg;base64,/9j/" in html
    assert "&lt;script&gt;" in html
    assert not any(raw in html for raw in ("<script", "<i>", "=<b>.mp4"))
    assert '"\'=<b>.mp4"' in (tmp_path / "report/clips.csv").read_text()


def test_resume_scores_only_what_is_new_or_changed(score, filmed, tmp_path, caplog):
    copy = shutil.copytree(filmed, tmp_path / "copy", ignore=shutil.ignore_patterns("library"))

    def resumed(*flags):
        caplog.clear()
        summary = score("--resume", "--frames", 1, *flags, manifest=copy / "manifest.csv")
        return summary, next(record.args[1] for record in caplog.records if "already" in record.msg)

    sample, kept = resumed("--sample", 2)
    assert (sample["clips"], kept) == (2, 0)
    with (tmp_path / "report/journal.jsonl").open("a") as journal:
        journal.write('\n["cut sho')
    whole, kept = resumed()
    assert (whole["clips"], kept) == (4, 2)
    assert resumed() == (whole, 4)
    os.utime(copy / "clips/0004-desk.mp4", (1, 1))
    assert resumed()[1] == 3
    switched, kept = resumed("--no-confirm", "--no-track", "--no-vote")
    assert kept == 0
    assert not any(switched["settings"]["recognition"][stage] for stage in ("confirm", "track", "vote"))


def test_another_systems_results_by_range_and_region(score, tmp_path):
    manifest = written(
        tmp_path / "m.csv",
        "query,document,page,region,frames",
        "a.mp4,manual.pdf,1,top left,0-3",
        "a.mp4,manual.pdf,2,,6-9",
        "b.mp4,manual.pdf,3,,0-1",
    )
    inside, outside = ([[0, y], [0.5, y], [0.5, y + 0.5], [0, y + 0.5]] for y in (0.1, 0.3))
    lines = [result("x/a.mp4", 0), result("x/a.mp4", 1, 1, region=outside)]
    lines += [result("x/a.mp4", frame, 1 if frame < 6 else 2, region=inside) for frame in range(2, 9)]
    lines += [result("b.mp4", 0, 3), result("b.mp4", 1, 4)]
    summary = score("--results", written(tmp_path / "r.jsonl", *lines), manifest=manifest)
    assert (summary["video_accuracy"], summary["frame_accuracy"]) == (0.5, 0.6)
    assert {k: v for k, v in summary["verdicts"].items() if v} == {
        "right": 6,
        "missed": 2,
        "wrong place": 1,
        "wrong page": 1,
    }
    assert summary["time_to_first_lock"]["seconds"]["max"] == 0.2


def test_corners_that_are_300_pixels_off_show_in_the_scores(score, filmed, tmp_path):
    row = next(row for _, row in read_table(filmed / "manifest.csv", ["query"]) if row["view"] == "handheld")
    corners = project(np.array(json.loads(row["homography"])), PAGE)

    def scored(shift):
        cells = ",".join(
            map(str, [filmed / row["query"], "manual.pdf", row["page"], 0, *(corners + shift).flat])
        )
        return score(
            manifest=written(tmp_path / "m.csv", f"query,document,page,frame,{','.join(COLUMNS)}", cells)
        )

    right, wrong = scored((0, 0)), scored((300, 0))
    assert right["corner_error"]["max"] < 2 and right["page_jaccard"]["mean"] > 0.98 and not right["groups"]
    assert wrong["corner_error"]["mean"] == pytest.approx(300, abs=5) and wrong["page_jaccard"]["mean"] < 0.9


def test_search_is_timed_on_every_tenth_frame_and_tracking_on_tracked_ones(score, tmp_path):
    score()
    rows = [row for _, row in read_table(tmp_path / "report/frames.csv", ["query"])]
    assert [row["frame"] for row in rows if row["search_ms"]] == ["0"] * 4
    tracked = [row for row in rows if row["tracking_ms"]]
    assert len(tracked) >= 10 and all(row["frame"] != "0" and row["answer"] for row in tracked)
    thesis = score("--protocol", "thesis", "--frames", 2, "--rotations", 0)
    assert thesis["search_ms"] == thesis["latency_ms"] and thesis["tracking_ms"] is None


def test_a_group_has_only_the_frames_and_times_of_its_rows(score, tmp_path):
    rows = "query,document,page,frames,light", "a.mp4,manual.pdf,1,0-3,sun", "a.mp4,manual.pdf,1,4-5,dim"
    lines = [result("a.mp4", 0, 1, state="found") | {"ms": 90}]
    lines += [result("a.mp4", frame, 1, state="tracked") for frame in (1, 2, 3)]
    summary = score(
        "--results", written(tmp_path / "r.jsonl", *lines), manifest=written(tmp_path / "m.csv", *rows)
    )
    sun, dim = (summary["groups"]["light"][value] for value in ("sun", "dim"))
    assert [(some["frames"], some["frame_accuracy"]) for some in (sun, dim)] == [(4, 1), (2, 0)]
    assert [sun[key]["mean"] for key in ("search_ms", "tracking_ms", "latency_ms")] == [90, 2, 24]


def test_the_thesis_protocol_takes_fifteen_frames(score, tmp_path):
    manifest = written(tmp_path / "m.csv", "query,document,page", "a.mp4,manual.pdf,1")
    results = written(tmp_path / "r.jsonl", *(result("a.mp4", n, 1 if n < 8 else None) for n in range(40)))
    assert score("--results", results, manifest=manifest)["video_accuracy"] == 0
    summary = score("--results", results, "--protocol", "thesis", manifest=manifest)
    assert (summary["video_accuracy"], summary["frames"]) == (1, 15)


def test_compare_pairs_the_same_clips(score, tmp_path, capsys):
    for name, right, count in ("a", 10, 20), ("b", 18, 21):
        rows = (f"{n}.jpg,manual.pdf,1" for n in range(count))
        results = written(
            tmp_path / "r.jsonl", *(result(f"{n}.jpg", n, n < right and 1) for n in range(count))
        )
        score(
            "--results",
            results,
            manifest=written(tmp_path / "m.csv", "query,document,page", *rows),
            report=name,
        )
    capsys.readouterr()
    assert run("compare", tmp_path / "a", tmp_path / "b", "--json", "--html", tmp_path / "c.html") == 0
    (paired,) = json.loads(capsys.readouterr().out)["paired"]
    assert (paired["clips"], paired["unpaired"]) == (20, 1)
    assert paired["video_accuracy"]["difference"] == pytest.approx(0.4)
    assert paired["video_accuracy"]["interval"] == pytest.approx([0.144, 0.583], abs=0.001)
    assert "+40.0" in (tmp_path / "c.html").read_text()
    assert run("compare", tmp_path / "a", tmp_path / "m.csv") == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [("m.csv,,", "row 2: .*not a video"), ("{}/clips/0004-desk.mp4,,,6", "row 2: .*ends before frame 6")],
)
def test_a_clip_that_cannot_be_scored_is_named(filmed, tmp_path, capsys, row, message):
    manifest = written(tmp_path / "m.csv", "query,document,page,first_frame", row.format(filmed))
    assert run("eval", filmed / "library", manifest, "--report", tmp_path) == 1
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "summary.json").exists()


@pytest.mark.parametrize("line", ["{", "[1]", '{"source": "a.mp4"}', json.dumps(result("a.mp4", 0))])
def test_a_bad_result_is_named_by_its_line(filmed, tmp_path, capsys, line):
    manifest = written(tmp_path / "m.csv", "query,document,page", "a.mp4,,")
    results = written(tmp_path / "r.jsonl", result("a.mp4", 0), line)
    assert run("eval", filmed / "library", manifest, "--report", tmp_path, "--results", results) == 1
    assert "r.jsonl, line 2" in capsys.readouterr().err


def test_nothing_of_the_users_is_overwritten(filmed, tmp_path):
    mine = written(tmp_path / "index.html", "mine")
    assert run("eval", filmed / "library", filmed / "manifest.csv", "--report", tmp_path) == 1
    assert mine.read_text() == "mine"
    assert run("eval", filmed / "library", filmed / "manifest.csv", "--report", tmp_path, "--overwrite") == 0
    assert run("eval", filmed / "library", filmed / "manifest.csv", "--report", tmp_path, "--frames", 1) == 0
    written(tmp_path / "clips.csv", "query,document,page")
    assert run("eval", filmed / "library", filmed / "manifest.csv", "--report", tmp_path) == 1
    page = tmp_path / "both.html"
    assert [run("compare", tmp_path, tmp_path, "--html", name) for name in (page, page)] == [0, 0]
    for name in ("clips.csv", "index.html", "summary.json"):
        assert run("compare", tmp_path, tmp_path, "--html", tmp_path / name) == 1


@pytest.mark.parametrize(("frames", "suffix"), [(1, "png"), (2, "mp4")])
def test_a_simulation_replaces_only_its_own_files(filmed, tmp_path, frames, suffix):
    words = "simulate", filmed / "library", tmp_path, "--clips", 1, "--frames", frames
    assert [run(*words), run(*words)] == [0, 0]
    mine = written(tmp_path / "clips" / f"0001-doccam.{suffix}", "mine")
    assert (run(*words), mine.read_text(), run(*words, "--overwrite")) == (1, "mine", 0)


def test_a_cluster_gives_the_same_scores(score):
    distributed = pytest.importorskip("distributed")
    where = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **where) as cluster:
        remote = score("--frames", 2, "--scheduler", cluster.scheduler_address)
    assert remote["by_clip"] == score("--frames", 2)["by_clip"]
