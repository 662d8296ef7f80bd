"""The pipeline from documents to the store."""
