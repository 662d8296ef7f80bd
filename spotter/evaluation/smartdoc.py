"""The ground truth of the ICDAR 2015 SmartDoc competition's first challenge: an XML file for each video."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from spotter.core.arrays import Doubles
from spotter.errors import SpotterError
from spotter.evaluation.corners import read_corners

COLUMN = "smartdoc_xml"
_SUFFIX = ".gt.xml"
_VIDEOS = ".avi", ".mp4", ".mkv", ".mov", ".webm"


def is_smartdoc(manifest: Path) -> bool:
    return manifest.is_dir() or manifest.suffix.lower() == ".xml"


def read_ground_truth(path: Path) -> dict[int, Doubles | None]:
    """Each frame's homography, by its number from 0; None if it has no page. Raises ValueError."""
    try:
        elements = ElementTree.parse(path).findall("segmentation_results/frame")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{path} is not valid XML: {error}") from None
    if not elements:
        raise ValueError(f"{path} is not SmartDoc's ground truth: it has no frames")
    frames: dict[int, Doubles | None] = {}
    for element in elements:
        index = element.get("index", "")
        try:
            if not index.isdecimal() or int(index) < 1 or int(index) - 1 in frames:
                raise ValueError("frames must be numbered from 1, and each listed once")
            frames[int(index) - 1] = _homography(element)
        except ValueError as error:
            raise ValueError(f"{path}, frame {index!r}: {error}") from None
    return frames


def _homography(frame: ElementTree.Element) -> Doubles | None:
    if frame.get("rejected", "").lower() in ("true", "1"):
        return None
    cells = {f"{point.get('name')}_{axis}": point.get(axis, "") for point in frame for axis in "xy"}
    if (homography := read_corners(cells)) is None:
        raise ValueError("it has no corners, and is not rejected")
    return homography


def manifest_rows(path: Path, documents: Iterable[str]) -> tuple[Path, list[dict[str, str]]]:
    """The manifest that an XML file, or a folder with some, stands for, and the folder of its paths."""
    folder = path if path.is_dir() else path.parent
    files = sorted(folder.rglob("*") if path.is_dir() else folder.iterdir())
    truths = [file for file in files if file.name.lower().endswith(_SUFFIX)] if path.is_dir() else [path]
    if not truths:
        raise SpotterError(f"{path}: a folder, with no *{_SUFFIX} files of SmartDoc; name a CSV manifest")
    videos = [file for file in files if file.suffix.lower() in _VIDEOS]
    names, rows = list(documents), []
    for truth in truths:
        truth.stat()  # A mistyped path should not be blamed on its video.
        stem = truth.stem.lower().removesuffix(".gt")
        # The sample set keeps its truth apart, in `background00_gt`.
        background = truth.absolute().parent.name.removesuffix("_gt")
        namesakes = [video for video in videos if video.stem.lower() == stem]
        beside = [video for video in namesakes if video.parent == truth.parent]
        video = _only(truth, "video", stem, beside or [v for v in namesakes if v.parent.name == background])
        models = [name for name in names if PurePosixPath(name).stem.lower() == stem]
        rows.append(
            {
                "query": os.path.relpath(video, folder),
                "document": _only(truth, "indexed document", stem, models),
                "page": "1",
                COLUMN: os.path.relpath(truth, folder),
                "background": background,
                "type": stem.rstrip("0123456789"),
            }
        )
    return folder, rows


def _only(truth: Path, kind: str, stem: str, found: list[Path] | list[str]) -> str:
    if len(found) != 1:
        raise SpotterError(
            f"{truth}: needs one {kind} named {stem}.*, and there are {len(found)}; "
            f"for other names, write a manifest with the column {COLUMN}"
        )
    return str(found[0])
