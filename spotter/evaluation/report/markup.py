"""The pieces that reports share."""

import re
from pathlib import Path

from spotter.core.markup import Markup, join, tag, web_page


def section(title: str, *children: object, note: str = "") -> Markup:
    return tag("section", tag("h2", title), tag("p", note, class_="note") if note else "", *children)


def details(text: str) -> Markup:
    """Small print under a figure, with a line for each of its parts."""
    return join(*(tag("div", tag("small", part)) for part in re.split("[,;] ", text)))


def document(title: str, subtitle: str, *children: object) -> str:
    style = Path(__file__).with_name("report.css").read_text()
    return web_page(title, style, tag("h1", title), tag("p", subtitle, class_="note"), *children)
