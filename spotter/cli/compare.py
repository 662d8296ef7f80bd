"""`spotter compare`: reports side by side."""

import argparse
import json
from pathlib import Path

from spotter.cli.opening import add_overwrite
from spotter.core.outputs import Kind, check_outputs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", metavar="DIR", nargs="+", type=Path, help="reports; the first is the baseline"
    )
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write the comparison as a web page")
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from spotter.evaluation.report.comparison import compare, describe_comparison, render_comparison

    comparison = compare(args.reports)
    if args.html:
        kind, pages = Kind.report("comparison", "Comparison"), ("index.html", "summary.json")
        inputs = [report / name for report in args.reports for name in pages]
        check_outputs([(args.html, kind)], inputs, args.overwrite)
        args.html.write_text(render_comparison(comparison), "utf-8", "backslashreplace")
    print(json.dumps(comparison) if args.json else describe_comparison(comparison))
    return 0
