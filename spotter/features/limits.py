"""The sizes of a page's ink, apart from the kernels so that document readers need not import numba."""

INK_PIXELS = 1_050_000
"""The ink of an ordinary page: A4 or Letter at about 105 dpi, where body text is still legible."""
MAX_INK_PIXELS = 32 * INK_PIXELS
"""Room for A0 at the same resolution, twice over."""
