"""Finds copies of a pattern."""
