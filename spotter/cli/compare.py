"""`spotter compare`: reports side by side."""

import argparse
import json
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", metavar="DIR", nargs="+", type=Path, help="reports; the first is the baseline"
    )
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write the comparison as a web page")
    parser.add_argument("--json", action="store_true", help="print it as JSON")


def run(args: argparse.Namespace) -> int:
    from spotter.errors import SpotterError
    from spotter.evaluation.compare import compare, describe_comparison, render_comparison

    comparison = compare(args.reports)
    if args.html:
        if any(args.html.resolve() == (report / "index.html").resolve() for report in args.reports):
            raise SpotterError(f"{args.html}: this is one of the reports; choose another name")
        args.html.write_text(render_comparison(comparison), "utf-8", "backslashreplace")
    print(json.dumps(comparison) if args.json else describe_comparison(comparison))
    return 0
