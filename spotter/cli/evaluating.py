"""The flags and the output that `eval`, `compare` and `benchmark` share."""

import argparse
import json
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from spotter.cli.opening import add_workers
from spotter.settings import Settings

if TYPE_CHECKING:
    from spotter.evaluation.options import Running, Scoring
    from spotter.evaluation.report.comparison_tables import Breakdown

_STAGES = {
    "confirm": "check a page's ink before naming it",
    "track": "follow pages from frame to frame",
    "vote": "add up evidence over frames",
}


def _degrees(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def listed(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("scoring").add_argument
    add(
        "--protocol",
        choices=("watch", "thesis"),
        default="watch",
        help="watch: every frame, in order (default); thesis: 15 frames, each on its own, at 5 rotations",
    )
    add("--frames", metavar="N", type=int, help="score only the first N frames of each clip")
    add("--rotations", metavar="A,B", type=_degrees, help="turn the frames by each of these angles")
    add("--recall", metavar="K", type=int, default=10, help="the depth of recall at k (default: 10; 0: none)")
    add("--alternatives", action="store_true", help="count a true page among the alternatives as right")
    for stage, job in _STAGES.items():
        add(f"--{stage}", action=argparse.BooleanOptionalAction, help=job)

    add = parser.add_argument_group("long runs").add_argument
    add("--resume", action="store_true", help="keep the clips that are already scored")
    add("--sample", metavar="N", type=int, help="score only N clips, the same ones each time")
    add("--seed", metavar="N", type=int, default=0, help="choose another sample")
    add_workers(parser)


def add_breakdown_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results by group").add_argument
    add("--by", metavar="A,B", type=listed, help="the manifest's columns (default: all with 2 to 30 values)")
    add("--measures", metavar="A,B", type=listed, help="what to give for each (default: frame_accuracy)")


def switches(args: argparse.Namespace) -> dict[str, Any]:
    return {stage: getattr(args, stage) for stage in _STAGES if getattr(args, stage) is not None}


def scoring_from(args: argparse.Namespace, settings: Settings) -> "Scoring":
    from spotter.evaluation.options import Scoring

    settings = replace(settings, **switches(args))
    return Scoring(args.protocol, args.frames, args.rotations, args.recall, args.alternatives, settings)


def running_from(args: argparse.Namespace) -> "Running":
    from spotter.evaluation.options import Running

    return Running(
        **{field.name: getattr(args, field.name) for field in fields(Running) if field.name in args}
    )


def breakdown_from(args: argparse.Namespace) -> "Breakdown":
    from spotter.evaluation.report.comparison_tables import Breakdown
    from spotter.evaluation.tables import column_name

    chosen = {
        key: list(map(column_name, given)) for key in Breakdown._fields if (given := getattr(args, key))
    }
    (breakdown := Breakdown(**chosen)).check()
    return breakdown


def print_comparison(comparison: dict[str, Any], breakdown: "Breakdown", as_json: bool) -> None:
    from spotter.evaluation.report.comparison_tables import all_tables, caveats
    from spotter.evaluation.report.formats import as_text

    print(
        json.dumps(comparison) if as_json else as_text(all_tables(comparison, breakdown), caveats(comparison))
    )
