"""A photograph into flat, evenly lit pages, as a document scanner makes them."""
