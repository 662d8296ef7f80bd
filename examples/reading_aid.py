"""A reading aid: says the page and the line in the middle of the camera's view, whenever they change.

python examples/reading_aid.py books.spotter 0 | espeak-ng
"""

import asyncio
import sys

from spotter import Library, watch


async def main(library_path: str, source: str) -> None:
    library = Library(library_path, create=False)
    last_page, last_text = None, None
    async for result in watch(library, source):
        if not result.spots:
            continue
        spot = result.spots[0]
        reading = library.read(spot)
        if (spot.document, spot.page) != last_page:
            last_page, last_text = (spot.document, spot.page), None
            print(f"{spot.document}, page {spot.page}.", flush=True)
            if not reading.has_text:
                print("This page has no text.", flush=True)
        width, height = result.size
        line = reading.at(width / 2, height / 2, "line")
        if line and line.text != last_text:
            last_text = line.text
            print(line.text, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: reading_aid.py LIBRARY SOURCE")
    asyncio.run(main(*sys.argv[1:]))
