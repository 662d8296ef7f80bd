from itertools import islice

import pypdfium2
import pytest

from spotter.evaluation.demo import demo_shots
from spotter.sample import SAMPLE
from tools import corpus, make_sample


def test_the_sample_is_what_its_tool_makes(tmp_path, monkeypatch):
    monkeypatch.setattr(make_sample, "SAMPLE", tmp_path / "sample.pdf")
    make_sample.main()
    made, shipped = (
        [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
        for path in (tmp_path / "sample.pdf", SAMPLE)
    )
    assert made == shipped
    assert len(shipped) == 3


def test_the_demo_opens_on_the_first_page_in_colour():
    first, second = islice(demo_shots(), 2)
    assert first.image.shape == (720, 1280, 3)
    x, y = first.to_frame([0.125, 0.45]).astype(int)
    blue, _, red = first.image[y, x].astype(int)
    assert blue > red + 20  # The navy edge of its figure.
    assert 0 < first.error(second.to_frame) < 5


def test_the_corpus_is_mixed_nested_and_apart_from_what_is_held_out(monkeypatch):
    counts = {corpus.CORPUS / f"{n % 8}" / f"{n}.pdf": 1 + n * 37 % 90 for n in range(400)}
    monkeypatch.setattr(corpus, "page_counts", lambda: counts)
    small, benchmark, large = map(corpus.select, (700, 10_000, 12_000))
    assert set(small) < set(benchmark) < set(large)
    assert [sum(map(counts.get, paths)) for paths in (small, benchmark)] == pytest.approx(
        [700, 10_000], abs=10
    )
    assert len({path.parent for path in small}) == 8
    assert set(corpus.held_out()).isdisjoint(benchmark)
