"""The entries of a pins file: how they are read and checked, and become pins."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spotter.core.arrays import Box
from spotter.core.wording import did_you_mean, typed
from spotter.errors import UsageError
from spotter.pin import KINDS, MEDIA, NOTE_KINDS, Pin, usual_layer
from spotter.pinning.media import Admission
from spotter.store.catalogue import Document

Entry = Mapping[str, Any]

MAX_FILE = 300_000_000
"""Bytes of a pins file, which may have its media in it."""

LONGEST = {"text": 10_000, "phrase": 10_000, "id": 200, "layer": 100, "payload": 65_536}
_SWITCHES = ("replace", "autoplay", "loop")
_KEYS = ("page", "box", "kind", *LONGEST, *MEDIA, *_SWITCHES, "document", "lost", "quote")


def parse(content: bytes) -> list[Any]:
    try:
        entries = json.loads(content)
    except UnicodeDecodeError:
        raise UsageError("not a PDF, nor JSON in UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid JSON: {error}") from None
    if not isinstance(entries, list):
        raise UsageError('not a list of pins, such as [{"page": 1, "box": [0.1, 0.2, 0.4, 0.5]}]')
    return entries


def pins_from(entries: Sequence[Any], document: Document, layer: str | None, media: Admission) -> list[Pin]:
    """Raises at the first entry that is wrong. Of several documents' pins, only this one's count."""
    named = {
        str(entry["document"]) for entry in entries if isinstance(entry, Mapping) and "document" in entry
    }
    if len(named) > 1 and document.name not in named:
        raise UsageError(f"it has the pins of several documents, and none of {document.name}")
    pins: dict[str, Pin] = {}
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, Mapping):
            raise UsageError(f"entry {number}: not an object with a page and a box")
        given = {key: value for key, value in entry.items() if value is not None}
        if given.get("lost") is True or (
            len(named) > 1 and given.get("document", document.name) != document.name
        ):
            continue
        try:
            pin = _pin(given, document, layer, media)
            if pin.id in pins and "id" in given:
                raise UsageError("an earlier entry has the same id")
        except UsageError as error:
            name = f" ({str(given['id'])[:40]!r})" if "id" in given else ""
            raise UsageError(f"entry {number}{name}: {error}") from None
        pins[pin.id] = pin
    return list(pins.values())


def _pin(given: Entry, document: Document, layer: str | None, media: Admission) -> Pin:
    for key in given:
        if key not in _KEYS:
            raise UsageError(f"unknown key {str(key)[:40]!r}{did_you_mean(str(key), _KEYS, 0.6)}")
    for key in ("page", "box"):
        if key not in given:
            raise UsageError(f"{key} is missing")
    if isinstance(page := given["page"], float) and page.is_integer():  # As a table of numbers is exported.
        page = int(page)
    if not 1 <= typed("page", page, int) <= document.pages:
        raise UsageError(f"page is {page}, but {document.name} has pages 1 to {document.pages}")
    if (kind := given.get("kind", "pin")) not in KINDS:
        raise UsageError(f"kind must be one of {', '.join(KINDS)}")
    box = checked_box(given["box"])
    if kind not in NOTE_KINDS and (box[0] == box[2] or box[1] == box[3]):
        raise UsageError("box has no width or no height")
    content: dict[str, Any] = {key: checked_text(key, given.get(key, "")) for key in ("text", "phrase")}
    content |= {key: typed(key, given.get(key, False), bool) for key in _SWITCHES}
    content |= {key: media.admit(key, _file(key, given[key])) for key in MEDIA if key in given}
    layer = checked_layer(given.get("layer", layer or usual_layer(kind)))
    pin = Pin("", document.name, page, box, layer, kind, payload=_payload(given.get("payload")), **content)
    return replace(pin, id=_name("id", given["id"]) if "id" in given else _id_for(pin))


def _id_for(pin: Pin) -> str:
    """By its content, so that pinning a file twice does not double its pins."""
    content = pin.record() | {key: path.name for key, path in pin.files.items()}
    return f"{pin.kind}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]}"


def checked_box(box: Any) -> Box:
    try:
        left, top, right, bottom = (float(edge) for edge in box if not isinstance(edge, str | bool))
        if 0 <= left <= right <= 1 and 0 <= top <= bottom <= 1 and len(box) == 4:
            return left, top, right, bottom
    except (TypeError, ValueError, OverflowError):
        pass
    raise UsageError("box must be left, top, right and bottom, in page fractions from 0 to 1")


def checked_text(key: str, text: object) -> str:
    if not isinstance(text, str) or len(text) > LONGEST[key]:
        raise UsageError(f"{key} must be text of at most {LONGEST[key]:,} characters")
    return text.encode(errors="replace").decode()


def _name(key: str, given: object) -> str:
    if not (name := checked_text(key, str(given) if type(given) is int else given)).strip():
        raise UsageError(f"{key} is empty")
    return name


def checked_layer(given: object) -> str:
    """Names that look the same are one layer."""
    return unicodedata.normalize("NFC", _name("layer", given)).strip()


def _file(key: str, given: object) -> str | bytes:
    if not isinstance(given, str | bytes | os.PathLike) or not given:
        raise UsageError(f"{key} must be a file's name")
    return os.fspath(given)


def _payload(given: object) -> Any:
    try:
        if len(text := json.dumps(given, allow_nan=False)) <= LONGEST["payload"]:
            return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        raise UsageError("payload must be JSON, with no NaN or infinity") from None
    raise UsageError(f"payload is longer than {LONGEST['payload']:,} characters")
