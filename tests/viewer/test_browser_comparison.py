"""The comparison's web page, in Chromium."""

import json
import shutil

import pytest

from spotter.cli import main


@pytest.mark.parametrize("count", [6, 9])
def test_no_column_of_a_comparison_is_clipped(browser, library_path, tmp_path, count):
    (manifest := tmp_path / "m.csv").write_text("query,document,page\na.jpg,manual.pdf,1")
    (results := tmp_path / "r.jsonl").write_text(json.dumps({"source": "a.jpg", "ms": 111, "spots": []}))
    report, html = tmp_path / "report", tmp_path / "all.html"
    assert main([*map(str, ["eval", library_path, manifest, "--results", results, "--report", report])]) == 0
    copies = [shutil.copytree(report, tmp_path / f"a_long_name_of_a_method_{n}") for n in range(count)]
    assert main([*map(str, ["compare", *copies, "--html", html])]) == 0
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.goto(html.as_uri())
        hidden = page.locator(".scroll").evaluate_all(
            "(all) => all.map((e) => e.scrollWidth - e.clientWidth)"
        )
    assert hidden == [0, 0]
