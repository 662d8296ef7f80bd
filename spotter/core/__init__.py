"""What every other package builds on: array types, compilation, processes and paths."""
