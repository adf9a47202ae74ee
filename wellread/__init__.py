"""Answers from a folder of documents, with citations, and remembers each user."""
