"""`spotter compare`: reports side by side."""

import argparse
from pathlib import Path

from spotter.cli.evaluating import add_breakdown_flags, breakdown_from, print_comparison
from spotter.cli.opening import add_overwrite

_FORMATS = {"html": "a web page", "markdown": "Markdown tables", "csv": "CSV", "latex": "LaTeX tables"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", metavar="DIR", nargs="+", type=Path, help="reports; the first is the baseline"
    )
    for form, words in _FORMATS.items():
        parser.add_argument(f"--{form}", metavar="FILE", type=Path, help=f"also write it as {words}")
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    add_breakdown_flags(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.report.comparison import compare
    from spotter.evaluation.report.exports import check_exports, export

    breakdown, comparison = breakdown_from(args), compare(args.reports)
    paths = {form: path for form in _FORMATS if (path := getattr(args, form))}
    files = "index.html", "summary.json", "clips.csv", "frames.csv"
    inputs = [*args.reports, *(report / name for report in args.reports for name in files)]
    check_exports(paths, inputs, args.overwrite)
    export(comparison, breakdown, paths)
    print_comparison(comparison, breakdown, args.json)
    return 0
