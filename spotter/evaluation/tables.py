"""CSV as spreadsheets save it, and as they can safely open it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from spotter.errors import SpotterError

_FORMULA = r"\s*[=+\-@]|[\t\r]"


def column_name(typed: str) -> str:
    return re.sub(r"[\s-]+", "_", typed.lower())


def read_table(path: Path, required: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not blank, by its number in a spreadsheet. Column names are in lower_case.

    The header is the first row that has the required columns, with commas, semicolons or tabs between them.
    """
    try:
        text = path.read_text("utf-8-sig")
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = [[re.sub(f"^'(?={_FORMULA})", "", cell.strip()) for cell in row] for row in reader]
            for number, row in enumerate(rows, 1):
                if set(required) <= set(header := list(map(column_name, row))):
                    return _records(path, header, list(enumerate(rows, 1))[number - 1 :])
    except (UnicodeDecodeError, csv.Error):
        raise SpotterError(f'{path}: not UTF-8 text in rows; save it as "CSV UTF-8"') from None
    raise SpotterError(f"{path}: found no header row with the columns {', '.join(required)}")


def _records(
    path: Path, header: list[str], rows: list[tuple[int, list[str]]]
) -> list[tuple[int, dict[str, str]]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise SpotterError(f"{path}, row {rows[0][0]}: there are two columns named {twice[0]}")
    records = []
    for number, row in rows:
        if any(row[len(header) :]):
            raise SpotterError(f"{path}, row {number}: more cells than columns; put quotes round a list")
        if any(row) and row != rows[0][1]:
            cells = zip(header, row + [""] * len(header), strict=False)
            records.append((number, {name: cell for name, cell in cells if name}))
    return records


def write_table(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Rows with the same keys. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        # All text is quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(map(_inert, row))
            writer.writerow(map(_inert, row.values()))


def _inert(cell: object) -> object:
    if isinstance(cell, bool):
        return int(cell)
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell
