"""The check that a matrix, as written, is a covariance."""

from fractions import Fraction
from itertools import combinations
from math import isclose

from jointrisk.model.fields import as_written, require_count


def check_covariance(matrix: tuple[tuple[float, ...], ...], size: int) -> None:
    """Decide in exact arithmetic, so that both engines accept the same matrices."""
    reason = (
        "one for each random column of the markers, in a whole square matrix of variances and "
        "covariances"
    )
    require_count("random_covariance", matrix, size, reason)
    for index, row in enumerate(matrix):
        require_count(f"random_covariance[{index}]", row, size, reason)
    for i, j in combinations(range(size), 2):
        if matrix[i][j] != matrix[j][i]:
            raise ValueError(
                f"random_covariance: is not symmetric: [{i}][{j}] is {matrix[i][j]!r} "
                f"and [{j}][{i}] is {matrix[j][i]!r}; {_on_asymmetry(matrix[i][j], matrix[j][i])}"
            )
    rest = [[Fraction(as_written(entry)) for entry in row] for row in matrix]
    while rest:
        (pivot, *first), *others = rest
        if pivot < 0 or (pivot == 0 and any(first)):
            raise ValueError(
                f"random_covariance: is not positive semi-definite (see row {size - len(rest)}): "
                "a variance is negative or the correlations are too strong; "
                "give covariances, not correlations, and more digits if it was rounded"
            )
        rest = [
            [entry - row[0] * top / (pivot or 1) for entry, top in zip(row[1:], first, strict=True)]
            for row in others
        ]


def _on_asymmetry(above: float, below: float) -> str:
    if isclose(above, below):
        return "if that is rounding, give the mean of the matrix and its transpose"
    return "fill both triangles alike, and multiply out a Cholesky factor"
