"""Axes along which b given the history is standard normal (docs/proof.md, step 1)."""

from collections.abc import Sequence

import numpy as np
from flint import arb, fmpq, fmpq_mat

from jointrisk.reference.balls import (
    Balls,
    Imprecise,
    OutOfReach,
    balls,
    identity,
    midpoints,
    product,
)
from jointrisk.reference.segments import Segment


def square_root(covariance: Balls, prior: fmpq_mat) -> Balls:
    """Return F with F Fᵀ = covariance, and as many columns as the prior's rank.

    The two have one null space, so the exact prior says which Cholesky pivots are not zero.
    """
    echelon, rank = prior.rref()
    rest, columns = covariance * arb(1), []
    for row in echelon.tolist()[:rank]:
        pivot = row.index(fmpq(1))
        if not rest[pivot, pivot] > 0:
            raise Imprecise
        columns.append(rest[:, pivot] / rest[pivot, pivot].sqrt())
        rest = rest - np.outer(columns[-1], columns[-1])
    return np.array(columns, dtype=object).reshape(rank, len(covariance)).T


def rotation(segments: Sequence[Segment], *more: Balls) -> Balls:
    """Return an orthogonal matrix that puts first the directions in which c(t) is largest.

    `more` holds further directions, as rows. Floats only choose their combinations, so axes
    outside their span are so to the working precision. A product of reflections is exactly
    orthogonal whatever the floats choose.
    """
    sampled = [
        s.exponents(balls(s.evenly_spaced(s.degree + len(s.atoms))))[:, 1:] for s in segments
    ]
    slopes = np.vstack([*sampled, *more])
    approximate = slopes.astype(float)
    if not (abs(approximate) < 1e100).all():
        raise OutOfReach
    combinations = np.linalg.svd(approximate, full_matrices=False).U
    turned = identity(slopes.shape[1])
    for axis, direction in enumerate(product(combinations.T, slopes)):
        normal = midpoints(direction @ turned)
        normal[:axis] = arb(0)
        length = (normal @ normal).sqrt().mid()
        if length > 0:
            normal[axis] = (normal[axis] + (length if normal[axis] > 0 else -length)).mid()
            turned = turned - np.outer(turned @ normal, normal * (2 / (normal @ normal)))
    return turned
