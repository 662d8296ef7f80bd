"""Where a page lies in a frame, and fitting that to points."""
