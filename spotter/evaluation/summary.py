"""The figures of a run, from the scores of its frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress, groupby
from typing import Any

import numpy as np

from spotter.evaluation.intervals import rate_interval
from spotter.evaluation.manifest import Clip
from spotter.evaluation.scoring import VERDICTS, Score, Trial

Summary = dict[str, Any]
_PERCENTILES = {"median": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}
STATISTICS = "mean", *_PERCENTILES
SPREADS = {name: name for name in ("corner_error", "jaccard", "page_jaccard", "search_ms", "tracking_ms")}
SPREADS["latency_ms"] = "ms"
"""The measures that have `STATISTICS`, each with its field of a `Score`."""


def summarise(clips: Sequence[Clip], trials: Sequence[Trial], recall: int) -> Summary:
    scores = [score for trial in trials for score in trial.scores]
    verdicts = Counter(score.verdict for score in scores)
    locks = [lock for trial in trials if len(trial.scores) > 1 for lock in _locks(trial)]
    made = [lock for lock in locks if lock]
    by_rotation, by_group = defaultdict(list), defaultdict[str, Any](lambda: defaultdict(list))
    by_query = {clip.query: clip for clip in clips}
    for trial in trials:
        by_rotation[str(trial.rotation)].append(trial)
        for (column, value), part in _parts(by_query[trial.query], trial).items():
            by_group[column][value].append(part)
    depths = (
        sorted({min(k, recall) for k in (1, 5, 10, recall)})
        if any(s.rank is not None for s in scores)
        else []
    )
    return {
        **_measures(trials),
        "false_accepts": sum(score.false_accept for score in scores),
        "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
        "recall_at": {str(k): _recall(trials, k) for k in depths},
        "time_to_first_lock": {
            "appearances": len(locks),
            "never": len(locks) - len(made),
            "seconds": _spread(seconds for seconds, _ in made),
            "frames": _spread(frames for _, frames in made),
        },
        "rotations": {rotation: _measures(some) for rotation, some in by_rotation.items()},
        "groups": {
            column: {value: _measures(values[value]) for value in sorted(values)}
            for column, values in by_group.items()
        },
        "by_clip": _by_clip(trials),
    }


def _parts(clip: Clip, trial: Trial) -> dict[tuple[str, str], Trial]:
    """For each group, the frames that its rows cover. One clip's rows may be in different groups."""
    frames = np.array([score.frame for score in trial.scores])
    covered = defaultdict[tuple[str, str], Any](bool)
    for label in clip.labels:
        for group in label.groups.items():
            covered[group] |= (label.first <= frames) & (frames <= label.last)
    return {
        group: replace(trial, scores=list(compress(trial.scores, chosen)))
        for group, chosen in covered.items()
        if chosen.any()
    }


def _measures(trials: Sequence[Trial]) -> Summary:
    scores = [score for trial in trials for score in trial.scores]
    spreads = {name: _spread(getattr(score, field) for score in scores) for name, field in SPREADS.items()}
    if spreads["jaccard"] and not spreads["corner_error"]:
        spreads["page_jaccard"] = None  # The answers have no homographies, so only the misses would count.
    rates = {
        "video_accuracy": _rate(trials, lambda trial: [trial.right]),
        "frame_accuracy": _rate(trials, lambda trial: [s.verdict == "right" for s in trial.scores]),
        "false_accept_rate": _rate(trials, lambda trial: [s.false_accept for s in trial.scores]),
    }
    return {
        **{name: rate for name, (rate, _) in rates.items()},
        "intervals": {name: interval for name, (_, interval) in rates.items()},
        "clips": len({trial.query for trial in trials}),
        "frames": len(scores),
        **spreads,
    }


def _recall(trials: Sequence[Trial], k: int) -> Summary:
    rate, interval = _rate(
        trials, lambda trial: [0 < s.rank <= k for s in trial.scores if s.rank is not None]
    )
    return {"rate": rate, "interval": interval}


def _rate(trials: Sequence[Trial], outcomes: Callable[[Trial], list[bool]]) -> tuple[float, list[float]]:
    by_clip: dict[str, list[bool]] = defaultdict(list)
    for trial in trials:
        by_clip[trial.query] += outcomes(trial)
    hits, tries = list(map(sum, by_clip.values())), list(map(len, by_clip.values()))
    return sum(hits) / sum(tries), [round(end, 6) for end in rate_interval(hits, tries)]


def _by_clip(trials: Sequence[Trial]) -> dict[str, Counter[str]]:
    """What `compare` pairs."""
    clips = defaultdict[str, Counter[str]](Counter)
    for trial in trials:
        counts = {"frames": len(trial.scores), "right_frames": trial.right_frames}
        clips[trial.query].update(rotations=1, right_rotations=int(trial.right), **counts)
    return dict(clips)


def _locks(trial: Trial) -> list[tuple[float, int] | None]:
    """For each appearance of a page, the seconds and frames until the first right answer."""
    locks = []
    for expected, run in groupby(trial.scores, lambda score: score.expected):
        if expected:
            scores = list(run)
            hit = next((score for score in scores if score.verdict == "right"), None)
            locks.append((hit.time - scores[0].time, hit.frame - scores[0].frame) if hit else None)
    return locks


def _spread(values: Iterable[float | None]) -> dict[str, float] | None:
    if not (known := [value for value in values if value is not None]):
        return None
    figures = {"mean": np.mean(known)} | {name: np.percentile(known, q) for name, q in _PERCENTILES.items()}
    return {name: round(float(figure), 4) for name, figure in figures.items()}


def commonest(scores: Iterable[Score], field: str) -> str:
    counts = Counter(getattr(score, field) for score in scores)
    return counts.most_common(1)[0][0] if counts else ""


def clip_row(clip: Clip, trial: Trial) -> dict[str, object]:
    scores, locks = trial.scores, _locks(trial)
    medians = {
        f"median_{field}": (_spread(getattr(score, field) for score in scores) or {}).get("median")
        for field in ("corner_error", "jaccard", "ms")
    }
    row = {
        "query": clip.query,
        "row": clip.labels[0].row,
        "rotation": trial.rotation,
        "right": trial.right,
        "frames": len(scores),
        "right_frames": trial.right_frames,
        "false_accepts": sum(score.false_accept for score in scores),
        "expected": commonest(scores, "expected"),
        "answer": commonest(scores, "answer"),
        "failure": commonest((score for score in scores if score.verdict != "right"), "verdict"),
        "first_lock_seconds": round(locks[0][0], 6) if locks and locks[0] else None,
        **medians,
    }
    row["mean_page_jaccard"] = (_measures([trial])["page_jaccard"] or {}).get("mean")
    return row | {f"group_{k}" if k in row else k: ", ".join(values) for k, values in clip.groups.items()}
