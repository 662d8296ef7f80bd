"""Pins while a camera runs: which are shown, what happens to them, and how they look."""
