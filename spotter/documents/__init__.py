"""From files to pages, with their words."""
