"""From an engine's arrays to a data frame with one row for each number."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jointrisk.engine import OK, Computed
from jointrisk.errors import AccuracyWarning

Labels = NDArray[Any] | Sequence[str]
Cells = NDArray[Any] | str


def along(axis: int, labels: Labels, dimensions: int) -> NDArray[Any]:
    """Shape labels so that they broadcast along one axis of a result."""
    array = labels if isinstance(labels, np.ndarray) else np.array(labels, dtype=object)
    return array.reshape([len(array) if at == axis else 1 for at in range(dimensions)])


def columns_of(
    keys: Mapping[str, Cells],
    name: str,
    computed: Computed,
    after: Mapping[str, Cells] | None = None,
) -> dict[str, NDArray[Any]]:
    """Lay out keys that broadcast to the result, then its value, error and status, then more."""
    columns = {
        **keys,
        name: computed.value,
        "error": computed.error,
        "error_kind": computed.kind,
        "status": computed.status.astype(object, copy=False),
        **(after or {}),
    }
    return {column: _spread(cells, computed.value.shape) for column, cells in columns.items()}


def _spread(cells: Cells, shape: tuple[int, ...]) -> NDArray[Any]:
    source = np.array(cells, dtype=object) if isinstance(cells, str) else cells
    spread = np.empty(shape, source.dtype)
    spread[...] = source
    return spread.ravel()


def by_patient(parts: Sequence[Mapping[str, NDArray[Any]]], count: int) -> dict[str, NDArray[Any]]:
    """Join the columns of several results, keeping each patient's rows together."""
    return {
        column: np.hstack([part[column].reshape(count, -1) for part in parts]).ravel()
        for column in parts[0]
    }


def result_frame(columns: dict[str, NDArray[Any]]) -> pd.DataFrame:
    """Return the frame, and warn the caller of the public function about any row that is not ok."""
    if len(short := np.flatnonzero(columns["status"] != OK)):
        warnings.warn(
            f"{len(short):,} of {len(columns['id']):,} rows did not reach the accuracy asked for; "
            f"the first is of patient {columns['id'][short[0]]!r}: {columns['status'][short[0]]}",
            AccuracyWarning,
            stacklevel=3,
        )
    return pd.DataFrame(columns, copy=False)
