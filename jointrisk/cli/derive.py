"""jointrisk derive"""


def derive() -> None:
    """Not written yet."""
    raise NotImplementedError
