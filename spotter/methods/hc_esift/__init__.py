"""Hierarchical clustering of edge-SIFT codes (HC-ESIFT)."""
