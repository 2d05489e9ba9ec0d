import mpmath
import pytest
from flint import ctx


@pytest.fixture(autouse=True)
def _working_precision():
    """Give the oracles, and the parts that are tested on their own, digits to spare."""
    with mpmath.workdps(30), ctx.workprec(192):
        yield
