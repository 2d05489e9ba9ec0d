"""Models and predictions from fits in R."""


def import_fit() -> None:
    """Not written yet."""
    raise NotImplementedError


def package_predictions() -> None:
    """Not written yet."""
    raise NotImplementedError
