"""Real PDF pages for benchmarks, from Debian's documentation packages: `python -m tools.corpus`.

The documents belong to their authors, and stay in `.bench/corpus`, outside the repository.
"""

import argparse
import gzip
import hashlib
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pypdfium2

from spotter.core.arrays import Gray

CORPUS = Path(__file__).resolve().parent.parent / ".bench" / "corpus"
PACKAGES = (
    "octave-doc",
    "debian-reference-ja",
    "texlive-lang-arabic",
    "lilypond-doc-pdf",
    "r-doc-pdf",
    "texlive-humanities-doc",
    "texlive-latex-base-doc",
    "texlive-latex-recommended-doc",
)
BENCHMARK_PAGES = 10_000
_LISTING = CORPUS / "pages.json"
_REPEATS = {"refman.pdf"}  # The same pages as fullrefman.pdf, in other bytes.


def fetch(debs: Path | None = None) -> None:
    """Build the corpus unless it is there. Packages are kept in, and reused from, the folder `debs`."""
    if _LISTING.exists():
        return
    debs = debs or CORPUS.parent / "debs"
    debs.mkdir(parents=True, exist_ok=True)
    listing, seen = {}, set()
    for package in PACKAGES:
        if not any(debs.glob(f"{package}_*.deb")):
            subprocess.run(["apt-get", "download", package], cwd=debs, check=True)
        (CORPUS / package).mkdir(parents=True, exist_ok=True)
        for name, data in _unpack(max(debs.glob(f"{package}_*.deb"))):
            digest = hashlib.sha256(data).hexdigest()
            if digest in seen or name in _REPEATS:
                continue
            # File names are unique, so that a library can be given any selection of them.
            unique = f"{Path(name).stem}-{digest[:6]}.pdf" if name.lower() in seen else name
            seen |= {digest, name.lower()}
            with pypdfium2.PdfDocument(data) as document:
                listing[f"{package}/{unique}"] = len(document)
            (CORPUS / package / unique).write_bytes(data)
    _LISTING.write_text(json.dumps(listing, indent=0))


def _unpack(deb: Path) -> Iterator[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["dpkg", "-x", deb, folder], check=True)
        for path in sorted(Path(folder).rglob("*.pdf*")):
            if path.name.endswith((".pdf", ".pdf.gz")) and path.is_file() and not path.is_symlink():
                data = path.read_bytes()
                yield path.name.removesuffix(".gz"), gzip.decompress(data) if path.suffix == ".gz" else data


@cache
def page_counts() -> dict[Path, int]:
    """Every document and its length, in an order that depends on nothing but their names."""
    fetch()
    listing = json.loads(_LISTING.read_text())
    names = sorted(listing, key=lambda name: hashlib.sha256(name.encode()).digest())
    return {CORPUS / name: listing[name] for name in names}


def select(pages: int = BENCHMARK_PAGES) -> list[Path]:
    """Documents with that many pages in all, or a few more, mixed from every package.

    Up to `BENCHMARK_PAGES` they are a subset of the benchmark's, and beyond it a superset.
    """
    benchmark = _mix(page_counts(), BENCHMARK_PAGES)
    if pages <= BENCHMARK_PAGES:
        return _mix(benchmark, pages)
    return benchmark + held_out(pages - sum(page_counts()[path] for path in benchmark))


def held_out(pages: int = 1000) -> list[Path]:
    """Documents that are never in `select(BENCHMARK_PAGES)`, for fitting and as pages that a library lacks.

    They can still share a licence text or a title page with a document that is.
    """
    benchmark = set(select())
    return _mix([path for path in page_counts() if path not in benchmark], pages)


@cache
def for_training() -> list[Path]:
    """Documents that are neither in the benchmark nor among the first 3,000 pages held out of it."""
    used = {*select(), *held_out(3000)}
    return [path for path in page_counts() if path not in used]


def _mix(documents: Iterable[Path], pages: int) -> list[Path]:
    """Take from whichever package has given least, passing over documents that would crowd out the others."""
    counts, waiting = page_counts(), list(documents)
    chosen: list[Path] = []
    given: Counter[Path] = Counter()
    while waiting and (room := pages - given.total()) > 0:
        fitting = [path for path in waiting if counts[path] <= min(room, pages * 0.4)]
        path = (
            min(fitting, key=lambda p: given[p.parent]) if fitting else min(waiting, key=counts.__getitem__)
        )
        waiting.remove(path)
        chosen.append(path)
        given[path.parent] += counts[path]
    return chosen


def render(path: Path, page_number: int, dpi: float) -> Gray:
    """A page, counted from 1."""
    with pypdfium2.PdfDocument(path) as document:
        return np.array(document[page_number - 1].render(dpi / 72, grayscale=True).to_pil())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--debs", type=Path, help="a folder of packages to reuse, and to download others into"
    )
    fetch(parser.parse_args().debs)
    counts, chosen = page_counts(), set(select())
    print("| Package | Documents | Pages | Pages in the benchmark |\n|---|--:|--:|--:|")
    for package in PACKAGES:
        own = {path: count for path, count in counts.items() if path.parent.name == package}
        print(f"| {package} | {len(own)} | {sum(own.values())} | {sum(own[p] for p in chosen & set(own))} |")


if __name__ == "__main__":
    main()
