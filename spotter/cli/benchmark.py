"""`spotter benchmark`: compare several methods on the same documents and manifest."""

import argparse
import logging
from pathlib import Path

from spotter.cli import evaluating
from spotter.cli.config import read_config
from spotter.cli.opening import add_overwrite, announce_compiling
from spotter.cli.progress import counting
from spotter.errors import SpotterError, UsageError

_FILES = {"html": "index.html", "markdown": "tables.md", "csv": "results.csv", "latex": "tables.tex"}

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("documents", metavar="DOCUMENTS", type=Path, help="a folder of PDFs and images, or one file")
    add("manifest", metavar="MANIFEST", type=Path, help="as for spotter eval")
    add(
        "--methods",
        metavar="A,B",
        type=evaluating.listed,
        required=True,
        help="each a name, module:Class or a TOML file for spotter index; the first is the baseline",
    )
    add("--report", metavar="DIR", type=Path, required=True, help="the folder to write to")
    add("--json", action="store_true", help="print the comparison as JSON")
    add_overwrite(parser)
    evaluating.add_scoring_flags(parser)
    evaluating.add_breakdown_flags(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.benchmark import Entry, check_entries, score_entry
    from spotter.evaluation.patterns.manifest import is_pattern_manifest
    from spotter.evaluation.report.comparison import compare
    from spotter.evaluation.report.exports import check_exports, export
    from spotter.library import DEFAULT_METHOD

    def entry(word: str) -> Entry:
        if not word.lower().endswith(".toml"):
            return Entry(word, word, {}, evaluating.scoring_from(args, args.settings))
        values = read_config(word, "index")
        scoring = evaluating.scoring_from(args, values.get("settings", args.settings))
        method, options = values.get("method", DEFAULT_METHOD), values.get("method_options", {})
        return Entry(Path(word).stem, method, options, scoring)

    if not args.methods:
        raise UsageError("--methods is empty")
    if args.method_options:
        raise UsageError(f"{args.config}: [method] belongs to one method; list this file in --methods")
    if not args.documents.exists():
        raise SpotterError(f"{args.documents}: no such file or folder")
    if is_pattern_manifest(args.manifest):
        raise UsageError(f"{args.manifest}: a manifest of patterns, which only spotter eval scores")
    entries, running = list(map(entry, args.methods)), evaluating.running_from(args)
    breakdown = evaluating.breakdown_from(args)
    paths = {form: args.report / name for form, name in _FILES.items()}
    check_exports(paths, [args.manifest], args.overwrite, new_folders=True)
    announce_compiling()
    check_entries(entries, args.manifest, args.report, args.overwrite)
    folders, names = [], []
    for each in entries:
        with counting(f"clips scored with {each.name}") as progress:
            folders.append(score_entry(each, args.documents, args.manifest, args.report, running, progress))
        names.append(each.name)
        # Written after each method, so that a mistake in --by shows early and an interrupted run has tables.
        export(comparison := compare(folders, names), breakdown, paths)
    evaluating.print_comparison(comparison, breakdown, args.json)
    log.info("the comparison is %s", paths["html"])
    return 0
