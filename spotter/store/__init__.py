"""Reading documents, and keeping them: the catalogue, the tables, and safe changes to both."""
