"""Follows pages through a video."""
