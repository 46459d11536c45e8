"""Word files and PDFs."""
