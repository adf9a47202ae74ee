"""What one file may cost. Each limit is above what people really bring, and is checked before the work."""

MIB = 1024 * 1024

MAX_FILE_BYTES = 512 * MIB
# One allowance for a file and everything inside it, so that nesting cannot multiply it.
MAX_UNPACKED_BYTES = 1024 * MIB
MAX_MEMBERS = 20_000
# Archives and messages inside each other.
MAX_NESTING = 5
# A sheet's used range, blanks included: one stray cell in the far corner makes it billions.
MAX_SHEET_CELLS = 50_000_000
MAX_IMAGE_PIXELS = 80_000_000
MAX_CONVERSION_SECONDS = 300
