"""Benchmarks, and the scripts that make the files which ship in the package."""
