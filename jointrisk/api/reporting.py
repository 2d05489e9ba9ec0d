"""The verification report."""


def validation_report() -> None:
    """Not written yet."""
    raise NotImplementedError


def audit_report() -> None:
    """Not written yet."""
    raise NotImplementedError


def recheck() -> None:
    """Not written yet."""
    raise NotImplementedError
