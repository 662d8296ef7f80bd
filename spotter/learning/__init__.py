"""Makes a document from photographs or a video of its pages."""
