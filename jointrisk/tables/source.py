"""A table, and how to read it."""


class TableFile:
    """Not written yet."""
