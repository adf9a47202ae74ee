"""`python -m wellread`."""

from wellread.api.cli import main

main()
