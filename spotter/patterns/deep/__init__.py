"""Finds things that are like a pattern."""
