"""Evaluation of pattern search."""
