"""`spotter simulate`: make clips of a library's pages, with their manifest."""

import argparse
from pathlib import Path

from spotter.cli.opening import add_library, add_overwrite, add_workers, open_library
from spotter.cli.progress import counting


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="where to write clips/ and manifest.csv")
    add("--clips", metavar="N", type=int, default=21, help="how many to make (default: 21)")
    add("--frames", metavar="N", type=int, default=30, help="in each clip (default: 30); 1 makes stills")
    add(
        "--views",
        metavar="A,B",
        default="doccam,fullpage,handheld,closeup,steep,hard,curled",
        help="to take in turn (default: %(default)s); docs/evaluation.md lists the others",
    )
    add("--seed", metavar="N", type=int, default=0, help="choose other pages and poses")
    add_workers(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.simulate import simulate

    views = [view.strip().lower() for view in args.views.split(",")]
    options = {
        name: getattr(args, name) for name in ("clips", "frames", "seed", "jobs", "scheduler", "overwrite")
    }
    with open_library(args) as library, counting("clips made") as progress:
        manifest = simulate(library, args.folder, views=views, progress=progress, **options)
    print(manifest)
    return 0
