"""The outcomes of a run as they arrive, a line each, so that an interrupted run can be resumed."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from spotter import __version__
from spotter.evaluation.manifest import Clip
from spotter.evaluation.measure import Failure, Outcome, Task
from spotter.evaluation.scoring import Score, Trial

JOURNAL = "journal.jsonl"


def digest(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, default=np.ndarray.tolist).encode()).hexdigest()[:20]


def truth_of(clip: Clip) -> str:
    """The same however the manifest was saved or sorted."""
    return digest(sorted(digest(x.name, x.first, x.last, x.region, x.homography) for x in clip.labels))


def key_of(task: Task) -> str:
    """Changes with anything that could change the clip's scores."""
    path = task.clip.path
    files = filter(Path.exists, sorted(path.iterdir()) if path.is_dir() else [path])
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return digest(
        __version__, task.clip.query, truth_of(task.clip), stamps, task.library.state, asdict(task.scoring)
    )


def read_journal(folder: Path) -> dict[str, Outcome]:
    outcomes = {}
    with suppress(FileNotFoundError), (folder / JOURNAL).open("rb") as file:
        for line in file:
            with suppress(ValueError, TypeError):  # A line that was cut short; its clip is scored again.
                key, trials, failure = json.loads(line)
                outcomes[key] = Outcome(
                    [
                        Trial(query, rotation, [Score(*row) for row in rows])
                        for query, rotation, rows in trials
                    ],
                    failure and Failure(failure[0], Score(*failure[1]), failure[2]),
                )
    return outcomes


def _line(key: str, outcome: Outcome) -> str:
    """Starts with its line break, so that it never joins on to one that was cut short."""
    return "\n" + json.dumps(
        [key, [(t.query, t.rotation, t.scores) for t in outcome.trials], outcome.failure]
    )


def append(folder: Path, key: str, outcome: Outcome) -> None:
    with (folder / JOURNAL).open("a") as file:
        file.write(_line(key, outcome))


def compact(folder: Path, outcomes: Mapping[str, Outcome]) -> None:
    draft = folder / f"{JOURNAL}.new"
    with draft.open("w") as file:
        file.writelines(_line(key, outcome) for key, outcome in outcomes.items())
    draft.replace(folder / JOURNAL)
