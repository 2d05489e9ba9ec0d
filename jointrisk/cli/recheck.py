"""jointrisk recheck"""


def recheck() -> None:
    """Not written yet."""
    raise NotImplementedError
