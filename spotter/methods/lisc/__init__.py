"""Local inner-distance shape contexts (LISC)."""
