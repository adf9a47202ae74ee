"""What every other part stands on: settings, errors, the catalog, models and text."""
