"""`evaluate`: from a library and a manifest to a report."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from spotter import __version__
from spotter.core.outputs import Kind, check_outputs
from spotter.core.workers import Pool
from spotter.evaluation import journal
from spotter.evaluation.external_results import read_results
from spotter.evaluation.manifest import Clip, list_problems, read_manifest
from spotter.evaluation.measure import Opening, Outcome, Task, measure
from spotter.evaluation.options import Running, Scoring
from spotter.evaluation.report.page import render_report
from spotter.evaluation.summary import Summary, clip_row, summarise
from spotter.evaluation.tables import write_table
from spotter.library import Library

Progress = Callable[[int, int], None]
"""Called with the clips done and the clips in all."""
_OUTPUTS = {
    "summary.json": Kind.starting(
        "report's summary", r'{\s+"(version": "[^"]*"|task": "patterns"),\s+"method":'
    ),
    "index.html": Kind.report("report", "Evaluation|Pattern search"),
    "clips.csv": Kind.starting("report's table of clips", '"query","row","rotation",'),
    "frames.csv": Kind.starting("report's table of frames", '"query","rotation","frame",'),
    journal.JOURNAL: Kind.starting("report's journal", r'\s+\["[0-9a-f]*'),
}

log = logging.getLogger(__name__)


def evaluate(
    library: Library,
    manifest: Path,
    report: Path,
    scoring: Scoring | None = None,
    running: Running | None = None,
    progress: Progress = lambda done, total: None,
) -> Summary:
    """Score a manifest, write the report into a folder, and return what its `summary.json` holds."""
    scoring, running = scoring or Scoring(), running or Running()
    documents = {document.name: document.pages for document in library.documents()}
    listed = read_manifest(manifest, documents, need_files=not running.results)
    results = read_results(running.results, listed, documents) if running.results else None
    if results:
        scoring = replace(
            scoring, rotations=tuple(sorted({r for records in results.values() for r in records}))
        )
    clips = _sample(listed, running)
    opening = opening_of(library, running.method)
    tasks = [Task(clip, opening, scoring, results.get(clip.query, {}) if results else None) for clip in clips]
    inputs = [manifest, *filter(None, [running.results]), *(clip.path for clip in clips)]
    claim(report, inputs, running.overwrite)
    outcomes = _measure_all(tasks, report, running, progress)
    pairs = list(zip(clips, outcomes, strict=True))
    if problems := [outcome.problem for outcome in outcomes if outcome.problem]:
        raise list_problems(manifest, problems)

    trials = [trial for outcome in outcomes for trial in outcome.trials]
    sizes, pages = library.size(), sum(documents.values())
    summary = {
        "version": __version__,
        "method": running.results.name if running.results else library.method_name,
        **summarise(clips, trials, scoring.recall),
        "bytes_per_page": None if results or not pages else round(sizes.total / pages),
        "search_bytes_per_page": None if results or not pages else round(sizes.search / pages),
        "library": {"path": str(library.path), "documents": len(documents), "pages": pages},
        "manifest": {"path": str(manifest), "clips": len(listed)},
        "settings": _settings(library, scoring, running),
    }
    by_clip = summary.pop("by_clip")  # The long part goes last, for people who read the file.
    summary["by_clip"] = {c.query: {**by_clip[c.query], "truth": journal.truth_of(c)} for c in clips}
    rows = [clip_row(clip, trial) for clip, outcome in pairs for trial in outcome.trials]
    write_table(report / "clips.csv", rows)
    frames = ({"query": t.query, "rotation": t.rotation, **s._asdict()} for t in trials for s in t.scores)
    write_table(report / "frames.csv", frames)
    (report / "index.html").write_text(render_report(summary, outcomes), "utf-8", "backslashreplace")
    (report / "summary.json").write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")
    return summary


def opening_of(library: Library, method: str | None) -> Opening:
    contents = [(document.name, document.pages) for document in library.documents()]
    state = library.method_name, library.method_options, library.snapshot().generation, library.size().search
    return Opening(str(Path(library.path).absolute()), method, journal.digest(state, contents))


def _sample(clips: list[Clip], running: Running) -> list[Clip]:
    """Goes by names alone, so that every method gets the same clips and a larger sample holds a smaller."""
    chosen = set(sorted(clips, key=lambda clip: journal.digest(running.seed, clip.query))[: running.sample])
    return [clip for clip in clips if clip in chosen]


def check_report(report: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    outputs = {report / name: kind for name, kind in _OUTPUTS.items()}
    check_outputs(outputs.items(), inputs, overwrite, new_folders=True)


def claim(report: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    """Make the folder, unless that would lose anything but an earlier report."""
    check_report(report, inputs, overwrite)
    report.mkdir(parents=True, exist_ok=True)


def _measure_all(tasks: Sequence[Task], report: Path, running: Running, progress: Progress) -> list[Outcome]:
    keys = [journal.key_of(task) for task in tasks]
    own = running.results is None  # Scoring another's results is quick, and is never taken for this system's.
    earlier = journal.read_journal(report) if running.resume and own else {}
    done = {key: earlier[key] for key in keys if key in earlier}
    if running.resume:
        log.info("%s: %d of %d clips are already scored with these settings", report, len(done), len(keys))
    waiting = {key: task for key, task in zip(keys, tasks, strict=True) if key not in done}
    progress(len(done), len(keys))
    with Pool(running.jobs, running.scheduler) as pool:
        for key, outcome in zip(waiting, pool.map(measure, waiting.values(), isolate=True), strict=True):
            done[key] = outcome
            if own and not outcome.problem:
                journal.append(report, key, outcome)
            progress(len(done), len(keys))
    if own:
        journal.compact(
            report, earlier | {key: outcome for key, outcome in done.items() if not outcome.problem}
        )
    return [done[key] for key in keys]


def _settings(library: Library, scoring: Scoring, running: Running) -> Summary:
    chosen = asdict(scoring) | {"rotations": list(scoring.rotations or ())}
    recognition = chosen.pop("settings")
    chosen |= {"sample": running.sample, "seed": running.seed, "jobs": running.jobs}
    if running.results:
        return chosen | {"results": str(running.results)}
    return chosen | {"recognition": recognition, "method_options": dict(library.method_options)}
