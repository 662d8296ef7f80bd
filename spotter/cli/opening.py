"""The arguments and messages that commands on a library share."""

import argparse
import glob
import logging
import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spotter.errors import UsageError
from streams.urls import redact

if TYPE_CHECKING:
    from spotter.library import Library

log = logging.getLogger(__name__)


def add_library(parser: argparse.ArgumentParser, method_help: str | None = None) -> None:
    parser.add_argument("library", metavar="LIBRARY", help="the library's folder")
    parser.add_argument(
        "--method",
        metavar="NAME",
        help=method_help or "module:Class, if the library was made with a method of your own",
    )


def add_document(parser: argparse.ArgumentParser, **options: Any) -> None:
    parser.add_argument(
        "document",
        metavar="DOCUMENT",
        help="a name as `spotter info` lists it, or its file's path",
        **options,
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=_jobs, metavar="N", help="cores to use (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")


def add_ocr(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ocr", metavar="LANG", help="get words for scans from Tesseract: eng, deu+fra, ...")


def check_sources(args: argparse.Namespace) -> None:
    if "://" in args.library:
        raise UsageError(f"{redact(args.library)}: the library comes first, then the sources")
    if "" in args.sources:  # An unset shell variable, most likely; as a path it would be this folder.
        raise UsageError("a source is empty")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="let an output replace a file that is not an earlier one"
    )


def _jobs(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 1024")
    return int(text)


def open_library(args: argparse.Namespace, create: bool = False, mapped: bool = False) -> "Library":
    from spotter.library import Library

    library = Library(
        args.library, create=create, method=args.method, method_options=args.method_options, mapped=mapped
    )
    announce_compiling()
    return library


def run_creating(args: argparse.Namespace, work: Callable[[argparse.Namespace], int]) -> int:
    """For a command that may make the library. If it fails, it leaves no empty one."""
    from spotter.core.paths import CATALOGUE
    from spotter.store.folder import discard_if_empty

    folder, status = Path(args.library).expanduser(), 1
    existed, is_new = folder.exists(), not (folder / CATALOGUE).exists()
    try:
        status = work(args)
    finally:
        if status and is_new and (folder / CATALOGUE).exists():
            discard_if_empty(folder, keep_folder=existed)
    return status


@cache
def announce_compiling() -> None:
    """Say once why a first run is slow. numba raises this event only when its cache has no answer."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, compiling: Any) -> None:
            if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("spotter."):
                self.given = True
                log.info("compiling for this processor; only the first run waits for this")

        def on_end(self, _compiled: Any) -> None:
            pass

    event.register("numba:compile", Notice())


def page_list(pages: Sequence[int]) -> str:
    """Such as "pages 2, 7-9"."""
    # Within a run of consecutive pages, a page's number less its place in the list stays the same.
    groups = [
        [page for _, page in run] for _, run in groupby(enumerate(sorted(pages)), lambda n: n[1] - n[0])
    ]
    runs = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in groups)
    return f"page{'s' if len(pages) > 1 else ''} {', '.join(runs)}"


def paths_meant(words: Sequence[str]) -> list[str]:
    """Windows' shells leave `*.pdf` to the program."""
    if os.name != "nt":
        return list(words)
    return [path for word in words for path in sorted(glob.glob(word.replace("[", "[[]"))) or [word]]
