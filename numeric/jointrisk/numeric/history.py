"""What a patient's measurements say of b: a Gaussian, times any counts' likelihoods."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.model import Marker
from jointrisk.numeric.affine import Affine
from jointrisk.numeric.counts import Counts
from jointrisk.numeric.piecewise import exact
from jointrisk.numeric.rounding import EPS
from jointrisk.numeric.terms import feature_terms
from jointrisk.numeric.variants import Variants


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
    data_error: Floats
    """The part of that which the rounding of the residuals gives. It has no margin."""
    scale_error: Floats
    """How far z's SDs may be from 1."""
    counts: tuple[Counts, ...]
    """The other markers."""

    def __getitem__(self, rows: Indices) -> Self:
        arrays = {name: array[rows] for name, array in vars(self).items() if name != "counts"}
        return type(self)(**arrays, counts=tuple(each[rows] for each in self.counts))


def covariance_root(matrix: tuple[tuple[float, ...], ...]) -> Floats:
    """Return L with L L' = D and no zero column, by Cholesky's method with exact subtractions."""
    rest = [[exact(entry) for entry in row[: index + 1]] for index, row in enumerate(matrix)]
    columns = []
    while rest:
        first = [row.pop(0) for row in rest]
        rest = rest[1:]
        if pivot := first[0]:
            roots = [sqrt(entry * entry / pivot) * (-1 if entry < 0 else 1) for entry in first]
            columns.append([0.0] * (len(matrix) - len(first)) + roots)
            for row, entry in zip(rest, first[1:], strict=True):
                ratio = entry / pivot
                row[:] = [own - ratio * other for own, other in zip(row, first[1:], strict=False)]
    return np.array(columns).reshape(len(columns), len(matrix)).T


class Measurements:
    """Turns visits into a least-squares problem for v, where b = L v and v is standard normal."""

    def __init__(self, variants: Variants) -> None:
        self._variants, self._markers = variants, variants.first.markers
        roots = [covariance_root(model.random_covariance) for model in variants.models]
        # The grid needs at least two axes.
        self._rank = max(2, *(root.shape[1] for root in roots))
        self._roots = np.zeros((len(roots), len(roots[0]), self._rank))
        for padded, root in zip(self._roots, roots, strict=True):
            padded[:, : root.shape[1]] = root
        self._sigmas = np.array([[m.sigma or 1 for m in each.markers] for each in variants.models])
        self._trajectories = {
            marker.name: Affine(feature_terms(variants, marker.name, "value"))
            for marker in self._markers
        }

    def history(self, cohort: Cohort) -> History:
        patient, equations, sizes = self._equations(cohort)
        rank, root = self._rank, self._variants.of_rows(self._roots, cohort)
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
            mean=(root @ solution[..., None])[..., 0],
            factor=root @ inverse,
            mean_size=(np.abs(root) @ np.abs(solution)[..., None])[..., 0],
            factor_size=np.linalg.norm(np.abs(root) @ np.abs(inverse), axis=2),
            # These norms already suppose that the roundings of all visits line up.
            shift_error=EPS * (shift + condition * misfit),
            data_error=EPS * shift,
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
        none = np.empty((0, self._rank + 1))
        patients, equations, sizes = [np.empty(0, dtype=np.intp)], [none], [none]
        for marker, sigmas in zip(self._markers, self._sigmas.T, strict=True):
            if marker.sigma is not None:
                visits = cohort.visits[marker.name]
                sigma = self._variants.of_rows(sigmas, cohort, visits.patient)[:, None]
                rows, size = self._design(marker, cohort)
                rows[:, -1] += visits.value
                size[:, -1] += np.abs(visits.value)
                patients.append(visits.patient)
                equations.append(rows / sigma)
                sizes.append(size / sigma)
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
        to_slots = np.eye(1 + self._roots.shape[1])[trajectory.slots]
        root = self._variants.of_rows(self._roots, cohort, visits.patient)

        def columns(terms: Floats, root: Floats, sign: int) -> Floats:
            by_slot = terms @ to_slots
            whitened = np.einsum("ve,vea->va", by_slot[:, 1:], root)
            return np.concatenate([whitened, sign * by_slot[:, :1]], axis=1)

        rows = columns(trajectory.functions(piece, offset)[:, 0] * covariates, root, -1)
        # Unlike a node's offset, this one carries the rounding of the time and of the start.
        size = trajectory.sizes(piece, offset)[:, 0]
        size += start / 2 * trajectory.steepness(piece, offset)[:, 0]
        return rows, columns(size * np.abs(covariates), np.abs(root), 1)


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
