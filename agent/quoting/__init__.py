"""Answers made only of the documents' own words."""
