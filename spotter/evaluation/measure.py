"""Scoring one clip. This is the work that is spread over processes or a cluster."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from time import perf_counter
from typing import NamedTuple

import cv2
import numpy as np

from spotter.evaluation.external_results import Record, Recorded
from spotter.evaluation.manifest import Clip, Label
from spotter.evaluation.options import Scoring
from spotter.evaluation.protocol import rotate
from spotter.evaluation.report.pictures import failure_picture
from spotter.evaluation.scoring import Answer, Claim, Expected, Score, Trial, all_tracked, expectations, judge
from spotter.geometry.warp import Warp
from spotter.library import Library
from spotter.recognition.stills import locate, rank
from spotter.results import PageName, Spots
from spotter.session import Spotter, warm_up
from spotter.stills import STILLS
from streams.clock import DEFAULT_RATE
from streams.errors import StreamError
from streams.files import read_frames
from streams.frame import Frame

_SEARCH_EVERY = 10  # While a clip is followed, ranking and timing each cost a search, so frames are sampled.


class Opening(NamedTuple):
    """How a worker opens the library."""

    path: str
    method: str | None
    state: str
    """Differs once the library has changed, so that a long-lived worker opens it afresh."""


@dataclass(frozen=True)
class Task:
    clip: Clip
    library: Opening
    scoring: Scoring
    records: Recorded | None = None
    """Another system's answers."""


class Failure(NamedTuple):
    """The first frame that went wrong, as a JPEG in base64."""

    rotation: int
    score: Score
    picture: str


@dataclass(frozen=True)
class Outcome:
    trials: list[Trial]
    failure: Failure | None = None
    problem: tuple[int, str] | None = None
    """The manifest's row, and why the clip could not be scored."""


@lru_cache(1)
def open_library(opening: Opening) -> Library:
    return Library(opening.path, create=False, method=opening.method, mapped=True)


@lru_cache(1)
def _warm(opening: Opening) -> Library:
    cv2.setNumThreads(1)  # Each core has a clip of its own.
    warm_up(library := open_library(opening))
    return library


def measure(task: Task) -> Outcome:
    try:
        return _measure(task)
    except StreamError as error:
        return Outcome([], problem=(task.clip.labels[0].row, str(error)))


def _measure(task: Task) -> Outcome:
    clip, scoring = task.clip, task.scoring
    rotations = scoring.rotations or ()
    answerers = {r: _recogniser(task, r) if task.records is None else _recorded(task, r) for r in rotations}
    trials = {rotation: Trial(clip.query, rotation, []) for rotation in rotations}
    first_wrong: dict[int, tuple[Score, Frame, list[Expected], Answer]] = {}
    spans = np.array([(label.first, label.last) for label in clip.labels])
    outlined = any(label.homography is not None for label in clip.labels)
    scored = length = 0
    with closing(_frames(task)) as frames:
        for frame in frames:
            covering = (spans[:, 0] <= frame.index) & (frame.index <= spans[:, 1])
            labels: list[Label] = [clip.labels[i] for i in np.flatnonzero(covering)]
            pages = expectations(labels, frame.size if frame.luma.size else None)
            for rotation, answerer in answerers.items():
                if labels or scoring.protocol == "watch":
                    answer = answerer(frame, bool(pages))
                if labels:
                    score = judge(frame.index, frame.time, pages, answer, scoring.alternatives, outlined)
                    trials[rotation].scores.append(score)
                    if score.verdict != "right" and _more_telling(score, first_wrong.get(rotation)):
                        first_wrong[rotation] = score, frame, pages, answer
            scored, length = scored + bool(labels), frame.index + 1
            if scored == scoring.frames or frame.index >= spans[:, 1].max():
                break
        else:
            if unreached := [label for label in clip.labels if label.first >= length]:
                return Outcome(
                    [], problem=(unreached[0].row, f"{clip.query} ends before frame {unreached[0].first}")
                )
    if not scored:
        return Outcome(
            [], problem=(clip.labels[0].row, f"{clip.query}: none of its labelled frames can be read")
        )
    worst = min(trials.values(), key=lambda trial: trial.right_frames)
    if worst.rotation not in first_wrong or (worst.right and not first_wrong[worst.rotation][0].false_accept):
        return Outcome(list(trials.values()))
    score, frame, pages, answer = first_wrong[worst.rotation]
    picture = failure_picture(open_library(task.library), frame, pages, answer.claims)
    return Outcome(list(trials.values()), Failure(worst.rotation, score, picture))


def _more_telling(score: Score, kept: tuple[Score, Frame, list[Expected], Answer] | None) -> bool:
    return kept is None or score.false_accept > kept[0].false_accept


def _is_still(clip: Clip) -> bool:
    return clip.path.suffix.lower() in set(STILLS.suffixes) - {".gif"}


def _frames(task: Task) -> Generator[Frame, None, None]:
    """Where there are results but no clip, frames with no pixels stand in, up to the last result."""
    if not task.records or task.clip.path.exists():
        yield from read_frames(task.clip.path, STILLS)
        return
    known = {index: record for frames in task.records.values() for index, record in frames.items()}
    if _is_still(task.clip):
        known = {0: known[min(known)]}
    size = next((record.size for record in known.values() if record.size), (0, 0))
    last = max(*known, *(label.last for label in task.clip.labels if label.last < math.inf), 0)
    for index in range(int(last) + 1):
        time = known[index].time if index in known else None
        yield Frame(
            index, index / DEFAULT_RATE if time is None else time, np.broadcast_to(np.uint8(0), size[::-1])
        )


def _recorded(task: Task, rotation: int) -> Callable[[Frame, bool], Answer]:
    records = (task.records or {}).get(rotation, {})
    if _is_still(task.clip) and records:  # Some systems number their stills as the frames of one run.
        records = {0: records[min(records)]}
    return lambda frame, _: records.get(frame.index, Record(Answer(), None, None)).answer


def _recogniser(task: Task, rotation: int) -> Callable[[Frame, bool], Answer]:
    library, scoring = _warm(task.library), task.scoring
    pages = library.snapshot()
    following = scoring.protocol == "watch" and not _is_still(task.clip)
    spotter = Spotter(library, scoring.settings) if following else None
    shown = 0

    def answer(frame: Frame, has_page: bool) -> Answer:
        nonlocal shown
        gray, back = rotate(frame.luma, rotation)
        search = partial(locate, pages, gray, scoring.settings)
        spots, ms = _timed(partial(spotter.update, gray, frame.time) if spotter else search)
        # A tracker searches only when it has lost the page, which would time each method on other frames.
        search_ms = ms if not spotter else _timed(search)[1] if frame.index % _SEARCH_EVERY == 0 else None
        claims = []
        for spot in spots:
            pose = Warp(back @ spot.homography, spot.warp.displacement)
            name = PageName(spot.document, spot.page)
            place = pose.region(frame.size), pose.to_frame, pose.homography
            claims.append(Claim(name, spot.alternatives, spot.state == "held", *place))
        ranked = scoring.recall and has_page and (not following or shown % _SEARCH_EVERY == 0)
        shown += has_page
        ranking = rank(pages, gray, scoring.recall) if ranked else None
        return Answer(claims, ms, ranking, search_ms, all_tracked(spot.state for spot in spots))

    return answer


def _timed(recognise: Callable[[], Spots]) -> tuple[Spots, float]:
    start = perf_counter()
    return recognise(), 1000 * (perf_counter() - start)
