"""Joins recognition to streams: sources in; lines, recordings, topics and the viewer out."""
