"""How rounding is accounted for, and what a row says when it misses the tolerance."""

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Floats
from jointrisk.engine import Computed, all_ok

EPS = float(np.finfo(np.float64).eps)

NOISE = 4 * EPS
"""The error of a short sum of products, inputs' rounding included, over the sizes of its terms."""

MEAN_NOISE = 2 * EPS
"""The same for an average over nodes, where only some of the roundings line up."""

SMALLEST = float(np.finfo(np.float64).smallest_normal)
"""A float below this is rounded as coarsely as one of this size."""

UNDERFLOW = 1e-300
"""The absolute error of a sum of exponentials whose terms may have underflowed."""

_REMEDY = "use a larger rtol or the reference engine"
LOST_TO_ROUNDING = f"rtol not reached: float64 rounding loses too many digits here; {_REMEDY}"
TOO_STEEP = f"rtol not reached: the hazard changes too fast in time; {_REMEDY}"
TOO_MANY_NODES = f"rtol not reached: the random effects need too many nodes; {_REMEDY}"
OUT_OF_RANGE = "rtol not reached: a value is beyond the range of float64; use the reference engine"


def judged(
    value: Floats,
    error: Floats,
    rtol: float,
    *,
    scale: Floats | None = None,
    cause: NDArray[np.object_] | str = LOST_TO_ROUNDING,
) -> Computed:
    """Mark each value whose error is more than rtol times its scale (by default, itself).

    Only an exact value has an error of 0, and it may be infinite.
    """
    known = (np.isfinite(value) & np.isfinite(error)) | ((error == 0) & ~np.isnan(value))
    reached = known & (error <= rtol * (np.abs(value) if scale is None else scale))
    status = all_ok(value.shape)
    if not reached.all():
        vanished = (np.abs(value) < 2 * UNDERFLOW / rtol) & (error >= UNDERFLOW)
        causes = np.broadcast_to(np.asarray(cause, dtype=object), value.shape)
        status[~reached] = causes[~reached]
        status[~reached & (vanished | ~known) & (causes == LOST_TO_ROUNDING)] = OUT_OF_RANGE
    return Computed(
        np.where(known, value, np.nan), np.where(known, error, np.inf), status, "estimate"
    )


def exponential(exponent: Floats, slack: Floats) -> tuple[Floats, Floats]:
    """Return exp(exponent) and its error, for an exponent that is off by at most `slack`."""
    value = np.exp(exponent)
    error = np.exp(exponent + slack) * -np.expm1(-slack) + 2 * EPS * value
    return value, error + UNDERFLOW
