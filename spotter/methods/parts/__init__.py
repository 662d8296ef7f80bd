"""Keypoints, descriptors and indexes, from which methods are composed."""
