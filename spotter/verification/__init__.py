"""Compares a candidate page with the frame itself."""
