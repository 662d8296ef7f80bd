"""Pins on their way into a library, from a list or a PDF, and out of it into results."""
