"""Probabilistic fusion of contour and zig-zag features."""
