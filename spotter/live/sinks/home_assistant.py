"""The retained messages by which Home Assistant finds a source."""

import json
import re
import zlib

_ROOT = "homeassistant"
# Home Assistant shows the state "None" as unknown, and refuses one of over 255 characters.
_ENTITIES = (
    ("sensor", "document", "Document", "{{ (value_json.document or 'None')[-255:] }}"),
    ("sensor", "page", "Page", "{{ value_json.page }}"),
    ("binary_sensor", "in_view", "Page in view", "{{ 'ON' if value_json.pages else 'OFF' }}"),
)


def announcements(prefix: str, name: str) -> dict[str, str]:
    """Payloads by topic: one device with three entities."""
    base = f"{prefix}/{name}"
    # An id may hold only ASCII, so the checksum tells apart names that differ in other letters.
    node = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', base)}_{zlib.crc32(base.encode()):08x}"
    shared = {
        "state_topic": f"{base}/state",
        "availability": [{"topic": f"{prefix}/available"}, {"topic": f"{base}/available"}],
        "availability_mode": "all",
        "device": {"identifiers": [node], "name": f"Spotter {name}", "model": "spotter"},
    }
    return {
        f"{_ROOT}/{kind}/{node}/{key}/config": json.dumps(
            {"name": title, "unique_id": f"{node}_{key}", "value_template": template, **shared}
        )
        for kind, key, title, template in _ENTITIES
    }
