"""Filming a library's own pages with the simulated camera, and writing the manifest."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from spotter.core.arrays import Doubles, Image
from spotter.core.outputs import Kind, check_outputs
from spotter.core.workers import Pool
from spotter.errors import SpotterError, UsageError
from spotter.evaluation.camera import SITUATIONS, VIEWS, Scene, Shot, Viewpoint, clip
from spotter.evaluation.measure import Opening, open_library
from spotter.evaluation.options import check_at_least
from spotter.evaluation.protocol import film_part, has_ink
from spotter.evaluation.regions import QUARTERS
from spotter.evaluation.run import Progress, opening_of
from spotter.evaluation.simulation.aiming import sway
from spotter.evaluation.simulation.views import View
from spotter.evaluation.tables import write_table
from spotter.library import Library
from spotter.results import PageName
from streams.writer import VideoWriter, has_comment

FPS = 30
THESIS, DESK = "thesis", "desk"
"""Two more views: the thesis's camera over a quarter of a page, and a desk with no page on it."""
_INCHES = 11  # Every page is filmed as if printed at this size, since files' own sizes are often nominal.
_CRF = 20  # The frames have been through JPEG already, so the video should add little.
_COMMENT = "simulated by spotter"
_VIEWS = VIEWS | SITUATIONS
_MANIFEST = Kind.starting("simulation's manifest", '"query","view","first_frame","last_frame",')


def _is_simulated(path: Path) -> bool:
    if path.suffix != ".png":
        return has_comment(path, _COMMENT)
    with suppress(OSError), PIL.Image.open(path) as still:
        return still.info.get("Comment") == _COMMENT
    return False


_CLIP = Kind("simulated clip", _is_simulated)


@dataclass(frozen=True)
class _Take:
    library: Opening
    name: PageName
    view: str
    frames: int
    seed: tuple[int, int]
    path: Path


def simulate(
    library: Library,
    folder: Path,
    *,
    views: Sequence[str] = tuple(VIEWS),
    clips: int = 21,
    frames: int = 30,
    seed: int = 0,
    scheduler: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> Path:
    """Write `clips` clips, taking the views in turn, and return their manifest. One frame makes stills."""
    check_at_least(1, clips=clips, frames=frames)
    check_at_least(0, seed=seed)
    if unknown := [view for view in views if view not in (*_VIEWS, THESIS, DESK)]:
        raise UsageError(
            f"there is no view named {unknown[0]}; choose from {', '.join((*_VIEWS, THESIS, DESK))}"
        )
    manifest = folder / "manifest.csv"
    names = list(islice(_pages(library, np.random.default_rng(seed)), clips))
    if not names:
        raise SpotterError(f"{library.path}: has no page with enough ink to film")
    opening, suffix = opening_of(library, None), "mp4" if frames > 1 else "png"
    takes = []
    for n, name, view in zip(range(clips), cycle(names), cycle(views)):
        path = folder.absolute() / "clips" / f"{n + 1:04}-{view}.{suffix}"
        takes.append(_Take(opening, name, view, frames, (seed, n), path))
    outputs = [(manifest, _MANIFEST), *((take.path, _CLIP) for take in takes)]
    check_outputs(outputs, (), overwrite, new_folders=True)
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    rows = []
    progress(0, clips)
    with Pool(jobs, scheduler) as pool:
        for done, some in enumerate(pool.map(_film, takes, isolate=True), 1):
            rows += some
            progress(done, clips)
    write_table(manifest, rows)
    return manifest


def _pages(library: Library, rng: np.random.Generator) -> Iterator[PageName]:
    """In random order, less those too bare to be recognised."""
    names = [PageName(d.name, page + 1) for d in library.documents() for page in range(d.pages)]
    return (names[i] for i in rng.permutation(len(names)) if not library.page(*names[i]).bare)


def _film(take: _Take) -> list[dict[str, object]]:
    cv2.setNumThreads(1)
    rng, part = np.random.default_rng(take.seed), ""
    if take.view == DESK:
        shots = _empty_desk(rng, take.frames)
    elif take.view == THESIS:
        page = _picture(take, VIEWS["doccam"])
        part = str(
            rng.choice([name for name, box in QUARTERS.items() if has_ink(page, box)] or list(QUARTERS))
        )
        shots = film_part(page, QUARTERS[part], rng, take.frames, FPS)
    else:
        shots = clip(_picture(take, _VIEWS[take.view]), _VIEWS[take.view], rng, take.frames, FPS)
    rows: list[dict[str, object]] = []
    for frame, shot in enumerate(_written(shots, take)):
        truth = dict.fromkeys(("document", "page", "region", "homography"), "") | _truth(take, shot, part)
        if rows and truth.items() <= rows[-1].items():
            rows[-1]["last_frame"] = frame
        else:
            span = {"first_frame": frame, "last_frame": frame}
            rows.append({"query": f"clips/{take.path.name}", "view": take.view, **span, **truth})
    return rows


def _picture(take: _Take, view: View) -> Image:
    picture = open_library(take.library).picture(
        *take.name, side=round(_INCHES * max(view.dpi[1], 200)), sharp=True
    )
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def _empty_desk(rng: np.random.Generator, frames: int) -> Iterator[Shot]:
    scene, moved, rest = Scene([], View(), rng), sway(View(), rng), Viewpoint(dpi=90, tilt=20)
    return (scene.shot(moved(rest, frame / FPS)) for frame in range(frames))


def _written(shots: Iterable[Shot], take: _Take) -> Iterator[Shot]:
    with VideoWriter(take.path.with_suffix(".mp4"), FPS, _CRF, comment=_COMMENT) as video:
        for shot in shots:
            if take.frames > 1:
                video.write(shot.image)
            else:
                (text := PngInfo()).add_text("Comment", _COMMENT)
                PIL.Image.fromarray(shot.image).save(take.path, pnginfo=text, compress_level=1)
            yield shot


def _truth(take: _Take, shot: Shot, part: str) -> dict[str, object]:
    if not shot.truths or (take.view in SITUATIONS and SITUATIONS[take.view].back):
        return {}
    truth = shot.truths[0]
    if not truth.planar:  # No homography holds, so its truth is the region alone.
        return {**take.name._asdict(), "region": _listed(truth.region)}
    return {**take.name._asdict(), "region": part, "homography": _listed(truth.homography)}


def _listed(numbers: Doubles) -> str:
    return json.dumps(numbers.round(7).tolist())
