"""What a patient's measurements say of b: a Gaussian, times any counts' likelihoods."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.model import Marker, Model
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.counts import Counts
from jointrisk.numeric.piecewise import exact
from jointrisk.numeric.rounding import EPS
from jointrisk.numeric.terms import feature_terms


@dataclass(frozen=True)
class History:
    """b = mean + factor z for each patient. Given the Gaussian markers, z is standard normal."""

    mean: Floats
    factor: Floats
    mean_size: Floats
    """(patient, effect): what the rounding of the last product in `mean` is proportional to."""
    factor_size: Floats
    """The same for the rows of `factor`."""
    shift_error: Floats
    """(patient,): how far z's mean may be from 0, because the least-squares problem was rounded."""
    scale_error: Floats
    """How far z's SDs may be from 1."""
    counts: tuple[Counts, ...]
    """The other markers."""

    def __getitem__(self, rows: Indices) -> Self:
        arrays = {name: array[rows] for name, array in vars(self).items() if name != "counts"}
        return type(self)(**arrays, counts=tuple(each[rows] for each in self.counts))


def covariance_root(model: Model) -> Floats:
    """Return L with L L' = D: a Cholesky factorisation whose subtractions are exact.

    Zero columns bring it to at least two, which the tensor grid needs.
    """
    rest = np.array([[exact(x) for x in row] for row in model.random_covariance], dtype=object)
    columns = []
    for index in range(model.effect_count):
        pivot: Fraction = rest[index, index]
        if pivot:
            column = rest[:, index]
            columns.append(
                np.sqrt((column * column / pivot).astype(float)) * np.where(column < 0, -1, 1)
            )
            rest = rest - np.outer(column, column / pivot)
    columns += [np.zeros(model.effect_count)] * (2 - len(columns))
    return np.column_stack(columns)


class Measurements:
    """Turns visits into a least-squares problem for v, where b = L v and v is standard normal."""

    def __init__(self, model: Model) -> None:
        self._root = covariance_root(model)
        self._markers = model.markers
        self._trajectories = {
            marker.name: Affine(feature_terms(model, marker.name, "value"))
            for marker in model.markers
        }

    def history(self, cohort: Cohort) -> History:
        patient, equations, sizes = self._equations(cohort)
        rank = self._root.shape[1]
        triangle = _triangles(patient, equations, len(cohort))
        # A row that overflowed must reach the end as NaN without stopping the others.
        lost = ~np.isfinite(triangle).all(axis=(1, 2))
        triangle[lost] = np.eye(rank + 1)
        inverse = np.asarray(np.linalg.inv(triangle[:, :rank, :rank]), dtype=np.float64)
        solution = (inverse @ triangle[:, :rank, rank:])[..., 0]
        solution[lost] = np.nan

        # Perturbation theory for least squares, with each column off by EPS times its length.
        squares = [np.bincount(patient, size**2, len(cohort)) for size in sizes.T]
        lengths = np.sqrt(np.column_stack(squares) + (np.arange(rank + 1) < rank))
        condition = (lengths[:, :rank] * np.linalg.norm(inverse, axis=2)).sum(axis=1)
        misfit = np.abs(triangle[:, rank, rank])
        shift = lengths[:, rank] + (lengths[:, :rank] * np.abs(solution)).sum(axis=1)
        return History(
            mean=solution @ self._root.T,
            factor=self._root @ inverse,
            mean_size=np.abs(solution) @ np.abs(self._root).T,
            factor_size=np.linalg.norm(np.abs(self._root) @ np.abs(inverse), axis=2),
            # These norms already suppose that the roundings of all visits line up.
            shift_error=EPS * (shift + condition * misfit),
            scale_error=EPS * condition,
            counts=tuple(
                self._counts(marker, cohort, solution, inverse)
                for marker in self._markers
                if marker.sigma is None
            ),
        )

    def _counts(self, marker: Marker, cohort: Cohort, mean: Floats, factor: Floats) -> Counts:
        """Write a marker's linear predictors in z, where v = mean + factor z."""
        visits = cohort.visits[marker.name]
        rows, sizes = self._design(marker, cohort)
        mean, factor = mean[visits.patient], factor[visits.patient]
        count = np.bincount(visits.patient, minlength=len(cohort))
        return Counts(
            first=np.cumsum(count) - count,
            count=count,
            predictor=np.vecdot(rows[:, :-1], mean) - rows[:, -1],
            direction=(rows[:, None, :-1] @ factor)[:, 0],
            observed=visits.value,
            binary=marker.family == "bernoulli",
            predictor_size=np.vecdot(sizes[:, :-1], np.abs(mean)) + sizes[:, -1],
            direction_size=np.linalg.norm(sizes[:, None, :-1] @ np.abs(factor), axis=(1, 2)),
        )

    def _equations(self, cohort: Cohort) -> tuple[Indices, Floats, Floats]:
        """Return, sorted by patient, the rows [Z L, y - X beta] / sigma and their terms' sizes."""
        none = np.empty((0, self._root.shape[1] + 1))
        patients, equations, sizes = [np.empty(0, dtype=np.intp)], [none], [none]
        for marker in self._markers:
            if marker.sigma is not None:
                visits = cohort.visits[marker.name]
                rows, size = self._design(marker, cohort)
                rows[:, -1] += visits.value
                size[:, -1] += np.abs(visits.value)
                patients.append(visits.patient)
                equations.append(rows / marker.sigma)
                sizes.append(size / marker.sigma)
        patient = np.concatenate(patients)
        order = np.argsort(patient, kind="stable")
        return patient[order], np.concatenate(equations)[order], np.concatenate(sizes)[order]

    def _design(self, marker: Marker, cohort: Cohort) -> tuple[Floats, Floats]:
        """Return the rows [Z L, -X beta] of a marker's visits, and their terms' sizes."""
        visits, trajectory = cohort.visits[marker.name], self._trajectories[marker.name]
        piece = np.searchsorted(trajectory.float_starts, visits.time, side="right") - 1
        start = trajectory.float_starts[piece][:, None]
        offset = visits.time[:, None] - start
        covariates = trajectory.covariates(cohort)[visits.patient]
        to_columns = np.column_stack(
            [trajectory.by_term(self._root[None], 0)[0], -1.0 * (trajectory.slots == 0)]
        )
        rows = (trajectory.functions(piece, offset)[:, 0] * covariates) @ to_columns
        # Unlike a node's offset, this one carries the rounding of the time and of the start.
        size = trajectory.sizes(piece, offset)[:, 0]
        size += start / 2 * trajectory.steepness(piece, offset)[:, 0]
        return rows, (size * np.abs(covariates)) @ np.abs(to_columns)


def _triangles(patient: Indices, equations: Floats, patients: int) -> Floats:
    """Return R of the QR factorisation of each patient's equations, with the prior's below them."""
    columns = equations.shape[1]
    counts = np.bincount(patient, minlength=patients)
    position = np.arange(len(patient)) - (np.cumsum(counts) - counts)[patient]
    # Padding to a power of two lets patients share a call, and does not depend on the company.
    heights = 2 ** np.frexp(np.maximum(counts, 8))[1]
    triangles = np.empty((patients, columns, columns))
    for height in np.unique(heights):
        members = heights == height
        rows = members[patient]
        stacked = np.zeros((members.sum(), height + columns - 1, columns))
        stacked[(np.cumsum(members) - 1)[patient[rows]], position[rows]] = equations[rows]
        stacked[:, height:] = np.eye(columns - 1, columns)
        triangles[members] = np.linalg.qr(stacked, mode="r")
    return triangles
