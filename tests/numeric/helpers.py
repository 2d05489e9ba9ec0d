"""What the numeric engine's tests share. Models and cohorts are built as for the reference."""

from fractions import Fraction

import mpmath
import numpy as np

from jointrisk.engine import OK


def exactly(number):
    return mpmath.mpf(repr(float(number)))


def assert_right(computed, truths, rtol=1e-12):
    """Each value is within its stated error of the truth, and that error is within rtol."""
    assert computed.kind == "estimate"
    assert computed.value.size == np.size(truths)
    arrays = (computed.value.flat, computed.error.flat, computed.status.flat, np.ravel(truths))
    for value, error, status, truth in zip(*arrays, strict=True):
        assert status == OK
        assert abs(Fraction(repr(float(value))) - Fraction(str(truth))) <= error
        assert error <= rtol * abs(value)
