"""The outputs of a watch."""
