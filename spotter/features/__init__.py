"""From pixels to searchable codes, and the protocol that a method fulfils."""
