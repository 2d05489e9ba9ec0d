import mpmath
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _settings():
    """Oracles work to 30 digits, and the engine's parts run as quietly as they do inside it."""
    with mpmath.workdps(30), np.errstate(all="ignore"):
        yield
