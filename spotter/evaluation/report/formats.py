"""A table of text, and its forms for a terminal, Markdown and LaTeX. Any cell may hold a user's text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a row's end, a bracket or a star would be taken for its argument.
    **{character: f"{{{character}}}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers_from: int = 1
    """The first of the columns that are set to the right."""

    def is_number(self) -> list[bool]:
        return [column >= self.numbers_from for column in range(len(self.header))]


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of equal length, lined up for a terminal."""
    rows = [list(map(_one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_text(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    parts = [f"{_one_line(table.title)}\n{columns([table.header, *table.rows])}" for table in tables]
    return "\n\n".join([*parts, *map(_one_line, notes)])


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(text))


def as_markdown(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    parts = []
    for table in tables:
        header, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in (table.header, *table.rows))
        rule = "".join("|--:" if number else "|---" for number in table.is_number()) + "|"
        parts += [f"## {_markdown(table.title)}", "\n".join([header, rule, *rows])]
    return "\n\n".join([*parts, *map(_markdown, notes)])


def _latex(text: str) -> str:
    escaped = _one_line(text).translate(str.maketrans(_LATEX))
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped))


def as_latex(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    """Floats for the booktabs package."""
    parts = []
    for table in tables:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        sides = "".join("r" if number else "l" for number in table.is_number())
        lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{_latex(table.title)}}}"]
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        parts.append("\n".join([*lines, r"\end{tabular}", r"\end{table}"]))
    return "\n\n".join([*parts, *map(_latex, notes)])
