"""PDF files, read by pdfium."""
