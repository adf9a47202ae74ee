"""The catalog's tables, one module for each part of the product. `core/migrations` creates them."""
