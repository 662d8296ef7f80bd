"""The manifest: which page each clip or still shows, when, and where."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from spotter.core.arrays import Doubles
from spotter.errors import Problems, SpotterError
from spotter.evaluation import corners, smartdoc
from spotter.evaluation.names import Names, find_file
from spotter.evaluation.regions import QUARTERS, SIXTHS, area, box, crosses_itself
from spotter.evaluation.tables import read_table
from spotter.results import PageName

_REQUIRED = "query", "document", "page"
_KNOWN = {*_REQUIRED, "region", "homography", "frame", "frames", "first_frame", "last_frame"}
_KNOWN |= {*corners.COLUMNS, smartdoc.COLUMN}
_MAX_PROBLEMS = 10  # Listed at once; more are only counted.
_OFF_PAGE = 0.5  # A region may stray this far off its page. Beyond that it was given in other units.


@dataclass(frozen=True, eq=False)
class Label:
    """One row of the manifest."""

    row: int
    name: PageName | None
    """None where the right answer is that there is no page."""
    first: int = 0
    last: float = math.inf
    region: Doubles | None = None
    homography: Doubles | None = None
    groups: Mapping[str, str] = field(default_factory=dict)
    """Its cells in the other columns."""


@dataclass(frozen=True, eq=False)
class Clip:
    """A video, a folder of frames or a still, with all of its rows."""

    query: str
    path: Path
    labels: list[Label] = field(default_factory=list)

    @property
    def groups(self) -> dict[str, list[str]]:
        """The values that its rows have in each of the other columns."""
        columns = self.labels[0].groups
        return {column: list(dict.fromkeys(x.groups[column] for x in self.labels)) for column in columns}


def read_manifest(path: Path, documents: Mapping[str, int], *, need_files: bool = True) -> list[Clip]:
    """`documents` gives the library's page counts. Raises `SpotterError`, which names every bad row."""
    if smartdoc.is_smartdoc(path):
        folder, implied = smartdoc.manifest_rows(path, documents)
        rows = list(enumerate(implied, 1))
    else:
        folder, rows = path.parent, read_table(path, _REQUIRED)
    names = Names(documents)
    files = {query: find_file(folder, query) for query in {row["query"] for _, row in rows}}
    in_sixths = {row["document"] for _, row in rows if "middle" in row.get("region", "").lower()}
    clips: dict[str, Clip] = {}
    problems = defaultdict(list)
    for number, row in rows:
        try:
            if not row["query"]:
                raise ValueError("the query is empty")
            if (file := files[row["query"]]) is None and need_files:
                raise ValueError(f"{row['query']}: no such file or folder beside the manifest")
            region = _region(row.get("region", ""), row["document"] in in_sixths)
            name, groups = named_page(row, names, documents), {k: row[k] for k in row if k not in _KNOWN}
            labels = _placed(Label(number, name, *_frames(row), region, groups=groups), row, folder)
        except ValueError as error:
            problems[str(error)].append(number)
            continue
        file = file or folder / row["query"].replace("\\", "/")
        query = Path(os.path.relpath(file, folder)).as_posix()
        clips.setdefault(query, Clip(query, file.absolute())).labels.extend(labels)
    if problems:
        raise list_problems(path, [(numbers[0], text) for text, numbers in problems.items()])
    if not clips:
        raise SpotterError(f"{path}: there are no rows under the header")
    return list(clips.values())


def _placed(label: Label, row: Mapping[str, str], folder: Path) -> list[Label]:
    """A row's label with its true homography; or one for each frame, if the row names an XML file."""
    implied, matrix, xml = corners.read_corners(row), row.get("homography"), row.get(smartdoc.COLUMN)
    if (implied is not None) + bool(matrix) + bool(xml) > 1:
        raise ValueError(f"give only one of the corners, homography and {smartdoc.COLUMN}")
    if label.name is None and (implied is not None or xml):
        raise ValueError("there are corners but no document; name the document")
    if not xml:
        return [replace(label, homography=read_homography(_numbers(matrix)) if matrix else implied)]
    if (file := find_file(folder, xml)) is None or not file.is_file():
        raise ValueError(f"{xml}: no such file beside the manifest")
    labels = [
        replace(label, name=None if place is None else label.name, first=frame, last=frame, homography=place)
        for frame, place in smartdoc.read_ground_truth(file).items()
        if label.first <= frame <= label.last
    ]
    if not labels:
        raise ValueError(f"{xml} has none of this row's frames")
    return labels


def list_problems(manifest: Path, problems: Sequence[tuple[int, str]]) -> Problems:
    listed, has_rows = sorted(problems)[:_MAX_PROBLEMS], not smartdoc.is_smartdoc(manifest)
    lines = [f"{manifest}, row {row}: {text}" if has_rows else text for row, text in listed]
    more = len(problems) - len(lines)
    return Problems(*lines, *([f"{manifest}: and {more} more"] if more else []))


def named_page(row: Mapping[str, str], names: Names, documents: Mapping[str, int]) -> PageName | None:
    if not row["document"]:
        if row["page"].strip("0.,"):  # Spreadsheets fill an empty cell with 0, which is no page.
            raise ValueError(f"page {row['page']} has no document; name it, or empty both cells for no page")
        return None
    found = names.matches(row["document"])
    if not found:
        raise ValueError(f"the library has no document named {row['document']}")
    if len(found) > 1:
        raise ValueError(f"{row['document']} could be {found[0]} or {found[1]}; give its full name")
    pages = documents[found[0]]
    page = _whole(row["page"] or ("1" if pages == 1 else ""), "page")
    if not 1 <= page <= pages:
        raise ValueError(f"{found[0]} has pages 1 to {pages}, and no page {page}")
    return PageName(found[0], page)


def _whole(text: str, column: str) -> int:
    # Three zeros could as well be a thousand, written with a separator.
    if not (match := re.fullmatch(r"(\d+)([.,]00?)?", text)):
        raise ValueError(f"{column} must be a whole number in plain digits, not {text!r}")
    return int(match[1])


def _frames(row: Mapping[str, str]) -> tuple[int, float]:
    first, last = (row.get(column) or row.get("frame", "") for column in ("first_frame", "last_frame"))
    if row.get("frames"):
        if not (match := re.fullmatch(r"(\d*)\s*(?:[-–:]|\.\.)\s*(\d*)", row["frames"])):
            raise ValueError(f"frames must be a range such as 0-14, not {row['frames']!r}")
        first, last = match.groups()
    span = _whole(first or "0", "a frame"), _whole(last, "a frame") if last else math.inf
    if span[0] > span[1]:
        raise ValueError(f"the first frame, {first}, is after the last, {last}")
    return span


def _numbers(text: str) -> Doubles:
    try:
        return np.array(re.findall(r"[^\s,;\[\]()]+", text), float)
    except ValueError:
        raise ValueError(f"{text!r} is neither a list of numbers nor a part such as 'top left'") from None


def _region(text: str, sixths: bool) -> Doubles | None:
    if not text:
        return None
    if named := re.fullmatch(r"(top|middle|bottom)[\s_-]*(left|right)[\s_-]*(quarter|sixth)?", text.lower()):
        part = f"{named[1]} {named[2]}"
        parts = SIXTHS if named[3] == "sixth" or (sixths and not named[3]) else QUARTERS
        if part not in parts:
            raise ValueError(f"there is no {part} quarter")
        return parts[part]
    numbers = _numbers(text)
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError("a region is left, top, right, bottom, or the x, y of three or more corners")
    if not (np.abs(numbers - 0.5) <= 0.5 + _OFF_PAGE).all():
        raise ValueError("a region is in page fractions, from 0 to 1, written with decimal points")
    polygon = box(*numbers) if len(numbers) == 4 else numbers.reshape(-1, 2)
    if crosses_itself(polygon) or area(polygon) == 0:
        raise ValueError("a region's corners must go round it in order, and enclose something")
    return polygon


def read_homography(numbers: object) -> Doubles:
    matrix = np.asarray(numbers, float)
    if matrix.size != 9 or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix.reshape(3, 3)) < 3:
        raise ValueError("a homography is nine numbers, by rows, that can be inverted")
    return matrix.reshape(3, 3)
