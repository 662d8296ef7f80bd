"""`spotter eval`: score recorded clips against a manifest."""

import argparse
import json
import logging
from dataclasses import fields, replace
from pathlib import Path

from spotter.cli.opening import add_library, add_overwrite, add_workers, open_library
from spotter.cli.progress import counting
from spotter.errors import UsageError

_STAGES = {
    "confirm": "check a page's ink before naming it",
    "track": "follow pages from frame to frame",
    "vote": "add up evidence over frames",
}

log = logging.getLogger(__name__)


def degrees(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("manifest", metavar="MANIFEST", type=Path, help="CSV: query, document, page, ...")
    parser.add_argument("--report", metavar="DIR", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    add_overwrite(parser)

    add = parser.add_argument_group("scoring").add_argument
    add(
        "--protocol",
        choices=("watch", "thesis"),
        default="watch",
        help="watch: every frame, in order (default); thesis: 15 frames, each on its own, at 5 rotations",
    )
    add("--frames", metavar="N", type=int, help="score only the first N frames of each clip")
    add("--rotations", metavar="A,B", type=degrees, help="turn the frames by each of these angles")
    add("--recall", metavar="K", type=int, default=10, help="the depth of recall at k (default: 10; 0: none)")
    add("--alternatives", action="store_true", help="count a true page among the alternatives as right")
    for stage, job in _STAGES.items():
        add(f"--{stage}", action=argparse.BooleanOptionalAction, help=job)
    add("--results", metavar="FILE", type=Path, help="score another system's JSON lines instead")

    add = parser.add_argument_group("long runs").add_argument
    add("--resume", action="store_true", help="keep the clips that are already scored")
    add("--sample", metavar="N", type=int, help="score only N clips, the same ones each time")
    add("--seed", metavar="N", type=int, default=0, help="choose another sample")
    add_workers(parser)

    add = parser.add_argument_group("manifests of patterns").add_argument
    add("--iou", metavar="X", type=float, default=0.6, help="the overlap of a right hit (default: 0.6)")
    add("--pattern-method", choices=("exact", "deep"), default="exact", help="as for spotter find")


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.options import Running, Scoring
    from spotter.evaluation.patterns import scoring as patterns
    from spotter.evaluation.report import figures
    from spotter.evaluation.run import evaluate

    switches = {stage: getattr(args, stage) for stage in _STAGES if getattr(args, stage) is not None}
    settings = replace(args.settings, **switches)
    scoring = Scoring(args.protocol, args.frames, args.rotations, args.recall, args.alternatives, settings)
    running = Running(**{field.name: getattr(args, field.name) for field in fields(Running)})
    if args.results and (switches or args.rotations):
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
            text = figures.describe(summary)
    print(json.dumps(summary) if args.json else text)
    log.info("the report is %s", args.report / "index.html")
    return 0
