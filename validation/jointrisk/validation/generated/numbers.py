"""Strategies for the short decimals that generated models are made of."""

from decimal import Decimal
from math import prod
from typing import TypeVar

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

Drawn = TypeVar("Drawn")


def scattered(low: int, high: int) -> SearchStrategy[int]:
    """Whole numbers in a scrambled order.

    Hypothesis favours the simplest draw. Were that 0, most coefficients would vanish.
    """
    count = high - low + 1
    return st.integers(0, count - 1).map(lambda n: low + (n * 7919 + 4 * count // 5) % count)


def hundredths(low: float, high: float) -> SearchStrategy[float]:
    return scattered(round(100 * low), round(100 * high)).map(lambda n: n / 100)


def magnitudes(low: float, high: float) -> SearchStrategy[float]:
    """Three-digit numbers from 10^low to 10^high, spread evenly over their logarithms."""
    return hundredths(low, high).map(lambda power: float(f"{10**power:.3g}"))


def mostly(
    usual: SearchStrategy[Drawn], *rare: SearchStrategy[Drawn], odds: int = 4
) -> SearchStrategy[Drawn]:
    """`one_of` would pick its branches equally often."""
    branches = [usual] * (odds * len(rare)) + list(rare)
    return st.integers(0, len(branches) - 1).flatmap(branches.__getitem__)


def times(low: float, high: float) -> SearchStrategy[float]:
    quarters = scattered(round(4 * low), round(4 * high)).map(lambda n: n / 4)
    return mostly(quarters, hundredths(low, high), odds=1)


def knot_lists(low: float, high: float, most: int, least: int = 0) -> SearchStrategy[list[float]]:
    return st.lists(times(low, high), min_size=least, max_size=most, unique=True).map(sorted)


def times_exactly(*numbers: float) -> float:
    """Multiply decimals, so that times that coincide in one unit do in another."""
    return float(prod(Decimal(repr(number)) for number in numbers))
