"""`spotter eval`: score recorded clips against a manifest."""

import argparse
import json
import logging
from pathlib import Path

from spotter.cli import evaluating
from spotter.cli.opening import add_library, add_overwrite, open_library
from spotter.cli.progress import counting
from spotter.errors import UsageError

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument(
        "manifest",
        metavar="MANIFEST",
        type=Path,
        help="a CSV file (query, document, page, ...), or SmartDoc's XML or folder",
    )
    parser.add_argument("--report", metavar="DIR", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument(
        "--results", metavar="FILE", type=Path, help="score another system's JSON lines instead"
    )
    add_overwrite(parser)
    evaluating.add_scoring_flags(parser)

    add = parser.add_argument_group("manifests of patterns").add_argument
    add("--iou", metavar="X", type=float, default=0.6, help="the overlap of a right hit (default: 0.6)")
    add("--pattern-method", choices=("exact", "deep"), default="exact", help="as for spotter find")


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.patterns import scoring as patterns
    from spotter.evaluation.report import figures
    from spotter.evaluation.report.comparison_tables import Breakdown, by_group
    from spotter.evaluation.report.formats import as_text
    from spotter.evaluation.run import evaluate

    scoring, running = evaluating.scoring_from(args, args.settings), evaluating.running_from(args)
    if args.results and (evaluating.switches(args) or args.rotations):
        raise UsageError("--results scores what was recorded; it cannot turn frames or switch stages")
    with open_library(args) as library:
        if patterns.is_pattern_manifest(args.manifest):
            if args.results or args.sample or args.scheduler:
                raise UsageError(f"{args.manifest}: --results, --sample and --scheduler are not for patterns")
            summary = patterns.evaluate_patterns(
                library, args.manifest, args.report, args.iou, args.pattern_method, args.overwrite
            )
            text = patterns.describe(summary)
        else:
            with counting("clips scored") as progress:
                summary = evaluate(library, args.manifest, args.report, scoring, running, progress)
            groups = as_text(by_group([{"report": summary["method"], **summary}], Breakdown()))
            text = f"{figures.describe(summary)}\n\n{groups}".rstrip()
    print(json.dumps(summary) if args.json else text)
    log.info("the report is %s", args.report / "index.html")
    return 0
