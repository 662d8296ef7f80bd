"""HTML that needs no other file. Text is escaped unless it is already `Markup`."""

import html
from collections.abc import Iterable, Sequence


class Markup(str):
    """Text that is HTML."""


def join(*parts: object) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(str(part)) for part in parts))


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """Underscores in attributes become hyphens, and a trailing one is dropped: `class_`, `text_anchor`."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{join(value)}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{listed}>" + ("" if name in ("img", "meta") else f"{join(*children)}</{name}>"))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], numbers_from: int = 1) -> Markup:
    def line(cell: str, values: Sequence[object]) -> Markup:
        kinds = ("number" if column >= numbers_from else "text" for column in range(len(values)))
        return tag("tr", *(tag(cell, value, class_=kind) for value, kind in zip(values, kinds, strict=True)))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body), class_="scroll")


def web_page(title: str, style: str, *children: object) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", title),
        tag("style", Markup(style)),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', *children), lang='en')}\n"
