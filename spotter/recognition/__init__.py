"""From matches to confirmed pages, followed over time."""
