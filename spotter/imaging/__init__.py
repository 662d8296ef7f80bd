"""Pictures as arrays: converting, resizing, sampling and packing them."""
