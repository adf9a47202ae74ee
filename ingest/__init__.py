"""From a folder to passages in the catalog."""
