"""`spotter info`."""

import argparse
import json
from itertools import groupby

from spotter.cli.opening import add_library, page_list
from spotter.cli.terminal import printable
from spotter.core.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("--json", action="store_true", help="write one JSON object")


def run(args: argparse.Namespace) -> int:
    from spotter.library import Library
    from spotter.store.catalogue import FORMAT

    with Library(args.library, create=False) as library:
        documents, bare, size = library.documents(), library.bare_pages(), library.size()
    pages = sum(document.pages for document in documents)
    if args.json:
        record = {
            "library": args.library,
            "format": FORMAT,
            "method": library.method_name,
            "method_options": library.method_options,
            "documents": [{"document": d.name, "pages": d.pages, "source": d.source} for d in documents],
            "pages": pages,
            "bytes": size.total,
            "search_bytes": size.search,
            "bare_pages": [{"document": document, "page": page} for document, page in bare],
        }
        print(json.dumps(record))
        return 0
    options = "".join(f" {key}={value}" for key, value in library.method_options.items())
    lines = [
        f"{args.library}: {counted(len(documents), 'document')}, {counted(pages, 'page')}",
        f"size: {size.total / 1e6:,.1f} MB on disk, {size.search / 1e6:,.1f} MB in memory to search",
        f"method: {library.method_name}{options}",
    ]
    if documents:
        lines += ["", "  pages  document", *(f"{d.pages:7,}  {d.name}" for d in documents)]
    if bare:
        lines += ["", "too bare to be recognised:"]
        for document, names in groupby(bare, lambda name: name[0]):
            lines.append(f"  {document}: {page_list([page for _, page in names])}")
    print("\n".join(map(printable, lines)))
    return 0
