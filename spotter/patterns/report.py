"""The report of hits: one HTML file that needs no other."""

import base64
from collections.abc import Sequence
from html import escape

import cv2
import numpy as np

from spotter.core.arrays import Box, Gray
from spotter.core.markup import Markup, table, web_page
from spotter.core.outputs import Kind
from spotter.core.wording import counted
from spotter.patterns.finder import Snapshot
from spotter.patterns.hit import Hit
from spotter.patterns.trimming import shrunk

PICTURED = 300
"""Further hits are listed without pictures, to keep the file small."""
_AROUND = 0.25  # The margin shown around a hit, as a share of its longer side.

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 1.5rem auto; padding: 0 1.5rem; max-width: 90rem }
h1 { font-size: 1.4rem; margin: 0; overflow-wrap: anywhere }
header { display: flex; gap: 1.5rem; align-items: center; margin-bottom: 1.5rem }
img { display: block; max-width: 100%; outline: 1px solid #8886 }
ol { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem; padding: 0 }
li { list-style: none; border: 1px solid #8886; border-radius: 6px; padding: .75rem; overflow-wrap: anywhere }
li p { margin: .5rem 0 0 }
.pair { display: flex; gap: .75rem; align-items: center; justify-content: space-between; height: 170px }
.view { position: relative; min-width: 0 }
.view i { position: absolute; outline: 2px solid #e0322b }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .25rem .75rem; border-bottom: 1px solid #8886; text-align: left }
"""


HITS_REPORT = Kind.starting("report of hits", r"<!doctype html>.{0,2000}img-src data:;.{0,2000}\.view i \{")


def _image(image: Gray, side: int, description: str) -> str:
    """Shown with at most that longer side, and stored twice as fine for sharp screens."""
    image = shrunk(image, 2 * side)
    data = base64.b64encode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()).decode()
    width = max(round(side * image.shape[1] / max(image.shape)), 1)
    return f'<img alt="{escape(description)}" width="{width}" src="data:image/jpeg;base64,{data}">'


def render_hits(snapshot: Snapshot, pattern: Gray, hits: Sequence[Hit], name: str = "Pattern") -> str:
    pages = len({(hit.document, hit.page) for hit in hits})
    count = f"{counted(len(hits), 'hit')} on {counted(pages, 'page')}, best first." if hits else "No hits."
    body = f"<header>{_image(pattern, 130, 'The pattern')}<div><h1>{escape(name)}</h1>{count}</div></header>"
    body += f"<ol>{''.join(_card(snapshot, rank, hit) for rank, hit in enumerate(hits[:PICTURED], 1))}</ol>"
    if rest := [(n, hit.document, hit.page, f"{hit.score:.2f}") for n, hit in enumerate(hits, 1)][PICTURED:]:
        body += table(("Rank", "Document", "Page", "Score"), rest)
    return web_page(name, _STYLE, Markup(body))


def _card(snapshot: Snapshot, rank: int, hit: Hit) -> str:
    pictures = ""
    if (page := snapshot.find(hit.document, hit.page)) is not None:
        ink = snapshot.ink(page)
        corners = np.reshape(hit.box, (2, 2)) * ink.shape[::-1]
        margin = _AROUND * np.ptp(corners, axis=0).max() + 1
        window = np.clip(corners + np.array([[-margin], [margin]]), 0, ink.shape[::-1]).astype(int)
        (left, top), (right, bottom) = window
        within = tuple(((corners - window[0]) / (window[1] - window[0])).ravel())
        pictures = _view(ink[top:bottom, left:right], within, 170, "The hit") + _view(
            ink, hit.box, 140, "Its page"
        )
    return (
        f'<li><div class="pair">{pictures}</div>'
        f"<p><b>{rank}.</b> <bdi>{escape(hit.document)}</bdi>, page {hit.page}"
        f"<br>Score {hit.score:.2f}, turned {round(hit.angle)}°</p></li>\n"
    )


def _view(image: Gray, box: Box, side: int, description: str) -> str:
    place = f"left:{box[0]:.2%};top:{box[1]:.2%};right:{1 - box[2]:.2%};bottom:{1 - box[3]:.2%}"
    return f'<div class="view">{_image(image, side, description)}<i style="{place}"></i></div>'
