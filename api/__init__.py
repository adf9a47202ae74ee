"""The interfaces: Python, the command line and HTTP."""
