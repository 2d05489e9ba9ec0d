import mpmath
import numpy as np
import pytest

from jointrisk.numeric import rounding
from tests.pinning import replace_everywhere

COARSENING = 2.0**20


@pytest.fixture(autouse=True)
def _settings():
    """Oracles work to 30 digits, and the engine's parts run as quietly as they do inside it."""
    with mpmath.workdps(30), np.errstate(all="ignore"):
        yield


@pytest.fixture
def coarse_eps(monkeypatch):
    """Make the engine reckon with rounding far above the real one, and return its size."""
    for name in ("EPS", "NOISE", "MEAN_NOISE"):
        real = getattr(rounding, name)
        replace_everywhere(monkeypatch, name, real, real * COARSENING)
    return rounding.EPS
