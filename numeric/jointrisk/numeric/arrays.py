"""Dataclasses of arrays that are indexed together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from jointrisk.cohort import Indices


@dataclass(frozen=True)
class Arrays:
    """Every field is an array whose first axis is the row."""

    def __getitem__(self, rows: Indices) -> Self:
        return self.map(lambda array: array[rows])

    def arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, name) for name in self.__dataclass_fields__]

    def map(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        return type(self)(*map(change, self.arrays()))

    def overwrite(self, place: Indices | tuple[Indices | slice, slice], other: Self) -> None:
        for mine, theirs in zip(self.arrays(), other.arrays(), strict=True):
            mine[place] = theirs
