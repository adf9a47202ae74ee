"""The indexes that follow the catalog, and ranking."""
