"""Hands over a page: what they hide, and where they point."""
