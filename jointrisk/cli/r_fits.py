"""jointrisk import, and jointrisk peer"""


def import_() -> None:
    """Not written yet."""
    raise NotImplementedError


def peer() -> None:
    """Not written yet."""
    raise NotImplementedError
