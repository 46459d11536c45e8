"""What an import may do to a document before it is stored."""
