"""Finding facts and messages again."""
