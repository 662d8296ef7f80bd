"""The pieces that reports share."""

from pathlib import Path

from spotter.core.markup import Markup, tag, web_page


def section(title: str, *children: object, note: str = "") -> Markup:
    return tag("section", tag("h2", title), tag("p", note, class_="note") if note else "", *children)


def document(title: str, subtitle: str, *children: object) -> str:
    style = Path(__file__).with_name("report.css").read_text()
    return web_page(title, style, tag("h1", title), tag("p", subtitle, class_="note"), *children)
