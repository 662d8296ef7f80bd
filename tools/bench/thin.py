"""Bytes, accuracy and round trips of thin clients: `python -m tools.bench.thin LIBRARY`.

The library holds documents of `tools.corpus`. Every form of query is made from the same simulated frames.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import cv2
import numpy as np

from spotter import Library
from spotter.evaluation.camera import VIEWS, Shot, shoot
from spotter.evaluation.simulation.geometry import project
from spotter.live.thin import Client, compact_query
from spotter.live.thin.compact import BUDGET
from tools import corpus
from tools.servers import Mosquitto, program

_TEXT_WORDS = 150  # A page with this many words is a text page.
_MISPLACED = 0.01  # Of the frame's diagonal.


@contextmanager
def serving(library: Path, *flags: str) -> Iterator[tuple[str, str]]:
    """Run `spotter serve` on a free port. Gives its HTTP address, and its broker's if it has one."""
    command = [sys.executable, "-m", "spotter", "serve", str(library), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            for line in process.stderr or ():
                log += line
                http, mqtt = re.search(r"serving (\S+)", log), re.search(r"answering .* on (\S+)", log)
                if http and (mqtt or "--mqtt" not in flags):
                    yield http[1], mqtt[1] if mqtt else ""
                    return
            raise RuntimeError(f"spotter serve did not start:\n{log}")
        finally:
            process.terminate()


def text_shots(library: Library, views: list[str], count: int) -> Iterator[tuple[str, dict[str, Any], Shot]]:
    rng, sources = np.random.default_rng(0), {path.name: path for path in corpus.page_counts()}
    pages = [(each.name, n + 1) for each in library.documents() for n in range(each.pages)]
    for index in rng.permutation(len(pages)):
        document, page = pages[index]
        if count and len(library.words(document, page).words) >= _TEXT_WORDS:
            count -= 1
            picture = corpus.render(sources[Path(document).name], page, 220)
            for view in views:
                yield view, {"document": document, "page": page}, shoot(picture, VIEWS[view], rng)


def is_right(result: dict[str, Any], name: dict[str, Any], shot: Shot) -> bool:
    if not result["spots"]:
        return False
    spot = result["spots"][0]
    named = name.items() <= spot.items() or name in spot["alternatives"]
    error = shot.error(partial(project, np.array(spot["homography"])))
    return named and error < _MISPLACED * np.hypot(*result["size"])


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = perf_counter()
    return call(*arguments), 1000 * (perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--pages", type=int, default=100, help="text pages, each shot once in each view")
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=["doccam", "handheld", "fullpage"])
    parser.add_argument("--budget", type=int, default=BUDGET, help="bytes in a compact query")
    args = parser.parse_args()
    forms: dict[str, Callable[[Any], bytes]] = {
        "Full frame (JPEG, quality 95)": lambda frame: cv2.imencode(".jpg", frame)[1].tobytes(),
        "JBIG2": partial(compact_query, coding="jbig2", budget=args.budget),
        "G4": partial(compact_query, coding="g4", budget=args.budget),
    }
    rows: dict[str, list[tuple[float, ...]]] = {form: [] for form in forms}
    library, seen = Library(args.library, create=False), []
    with ExitStack() as stack:
        broker = "embedded:0"
        if program("mosquitto"):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            broker = stack.enter_context(Mosquitto(folder).start()).url
        urls = stack.enter_context(serving(args.library, "--mqtt", broker))
        http, mqtt = (stack.enter_context(Client(url)) for url in urls)
        for view, name, shot in text_shots(library, args.views, args.pages):
            seen.append(view)
            for form, encode in forms.items():
                query, encoding = timed(encode, shot.image)
                # Whichever goes second finds the page in the server's caches, so they take turns.
                trips = {c: timed(c.send, query) for c in (http, mqtt)[:: 1 if len(seen) % 2 else -1]}
                right = is_right(trips[http][0], name, shot)
                rows[form].append((right, len(query) / 1000, encoding, trips[http][1], trips[mqtt][1]))
    through = "the embedded broker" if broker.startswith("embedded") else "mosquitto"
    print(f"{len(seen)} frames, {len(library.snapshot()):,} pages; MQTT through {through}. Medians.\n")
    heads = ["Query", "Right", *args.views, "kB", "Encoding, ms", "HTTP, ms", "MQTT, ms"]
    print(f"| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for form, values in rows.items():
        table = np.array(values)
        shares = [table[:, 0].mean(), *(table[np.array(seen) == view, 0].mean() for view in args.views)]
        cells = [f"{share:.1%}" for share in shares] + [f"{x:.1f}" for x in np.median(table[:, 1:], axis=0)]
        print(f"| {form} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
