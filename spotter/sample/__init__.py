"""The document that `spotter demo` looks at. `tools/make_sample.py` typesets it."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("sample.pdf")
PINS = SAMPLE.with_name("pins.json")
