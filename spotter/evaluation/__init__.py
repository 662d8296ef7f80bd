"""Measuring recognition: a simulated camera, manifests, scores and reports."""
