"""`benchmark`: index one set of documents with several methods, and score each on one manifest."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spotter.errors import UsageError
from spotter.evaluation.journal import digest
from spotter.evaluation.options import Running, Scoring
from spotter.evaluation.run import Progress, check_report, evaluate
from spotter.library import Library
from spotter.methods import load
from spotter.store.method_spec import MethodSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A method to score, under the name that its column will have."""

    name: str
    method: str
    options: Mapping[str, Any]
    scoring: Scoring

    @property
    def folder(self) -> str:
        return _file_name(self.name)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text)


def check_entries(entries: Sequence[Entry], manifest: Path, report: Path, overwrite: bool) -> None:
    """Find what is wrong with the last entry before hours go into the first."""
    folders = [entry.folder.casefold() for entry in entries]
    for entry in entries:
        if folders.count(entry.folder.casefold()) > 1:
            raise UsageError(f"two methods are named {entry.name}")
        options = {key.replace("-", "_"): value for key, value in entry.options.items()}
        MethodSpec(load(entry.method), None, options).build()
        check_report(report / entry.folder, [manifest], overwrite)


def score_entry(
    entry: Entry, documents: Path, manifest: Path, report: Path, running: Running, progress: Progress
) -> Path:
    """Bring the entry's library up to date with the documents, and score it. Gives its report's folder."""
    folder = report / entry.folder
    # A library keeps its method and options for life, so each choice of them has its own.
    key = digest(entry.method, repr(sorted(entry.options.items())), str(documents.resolve()))[:8]
    log.info("%s: indexing %s", entry.name, documents)
    path = report / f"{_file_name(entry.method)}-{key}.spotter"
    with Library(path, method=entry.method, method_options=entry.options) as library:
        if gone := [each.name for each in library.documents() if not Path(each.source).exists()]:
            library.remove(*gone)
        library.add(documents, replace=True, jobs=running.jobs, scheduler=running.scheduler)
        evaluate(library, manifest, folder, entry.scoring, replace(running, method=entry.method), progress)
    return folder
