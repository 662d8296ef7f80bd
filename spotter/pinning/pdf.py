"""The pins in a PDF that has a document's pages: what it adds to them, and its comments and highlights."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from spotter.core.arrays import Box
from spotter.core.processes import stop_idle_soon
from spotter.core.wording import counted
from spotter.documents.page import Comment, Unreadable
from spotter.documents.reader import Reader
from spotter.documents.words import Word, around, holds_centre, join, unpack_words
from spotter.errors import UsageError
from spotter.pinning.additions import Difference, in_reading_order
from spotter.pinning.entries import LONGEST, Entry
from spotter.store import pages
from spotter.store.catalogue import Catalogue, Document

_SAME_SHAPE = 0.02  # The share by which two pages' proportions may differ.
_MOST_GONE = 0.5  # The share of a page's print that another version of it may lack.


def entries_in(
    path: Path, catalogue: Catalogue, document: Document, layer: str, replacing: bool
) -> list[Entry]:
    """`layer` names the answers."""
    reader, entries = Reader(str(path), is_pdf=True), list[Entry]()
    try:
        if (count := len(reader.list_pages())) != document.pages:
            raise UsageError(f"it has {counted(count, 'page')}, but {document.name} has {document.pages}")
        for page in range(1, count + 1):
            entries += _on_page(reader, catalogue, document, page, layer, replacing)
    except Unreadable as error:
        raise UsageError(str(error)) from None
    finally:
        stop_idle_soon()
    return entries


def _on_page(
    reader: Reader, catalogue: Catalogue, document: Document, page: int, layer: str, replacing: bool
) -> Iterator[Entry]:
    info = pages.page_info(catalogue, document, page)
    theirs = reader.split_page(page - 1, info.sharp_side)
    height, width = theirs.picture.shape[:2]
    if abs(width / height / info.aspect - 1) > _SAME_SHAPE:
        raise UsageError(f"page {page} has another shape than that of {document.name}")
    if exact := pages.is_unchanged(document) and (original := Reader.of(document.source)).is_pdf:
        ours = original.split_page(page - 1, info.sharp_side).picture
    else:
        ours = pages.picture(catalogue, document, page, min(max(info.size), info.sharp_side), sharp=False)
    printed, words = (
        pages.page_words(catalogue, document, page).words,
        unpack_words(theirs.words, info.aspect).words,
    )
    difference = Difference(ours, theirs.picture, height / pages.likely_mm(info.mm, info.aspect)[1], exact)
    if difference.share_gone > _MOST_GONE and not replacing:
        raise UsageError(
            f"page {page} lacks most of the print of that page of {document.name}; "
            "if it is a translation, use --replace"
        )
    for number, addition in enumerate(in_reading_order(difference.additions(replacing), printed), 1):
        kept = set() if addition.covers else {word.text for word in _inside(printed, [addition.box])}
        yield {
            **{"id": f"{layer}-{page}-{number}", "page": page, "box": addition.box, "kind": "answer"},
            "text": join(w for w in _inside(words, [addition.box]) if w.text not in kept)[: LONGEST["text"]],
            "image": cv2.imencode(".png", addition.picture)[1].tobytes(),
        }
    for comment in theirs.comments:
        yield {"page": page, **_comment(comment, words)}


def _inside(words: Sequence[Word], boxes: Sequence[Box]) -> list[Word]:
    return [word for word in words if any(holds_centre(box, word.box) for box in boxes)]


def _comment(comment: Comment, words: Sequence[Word]) -> Entry:
    """A highlight that has a comment is a note on its words."""
    quote = join(_inside(words, comment.boxes)) if comment.highlights else ""
    return {
        "box": around(comment.boxes),
        "kind": "note" if comment.text else "highlight",
        "text": (comment.text or quote)[: LONGEST["text"]],
        "phrase": quote if len(comment.boxes) > 1 and len(quote) <= LONGEST["phrase"] else "",
    }
