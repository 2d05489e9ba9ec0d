"""Why a prediction is what it is."""


def explain() -> None:
    """Not written yet."""
    raise NotImplementedError
