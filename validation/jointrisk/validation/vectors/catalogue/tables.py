"""The patients and the weighted points that the vectors are about. All are invented."""

from typing import Any

from jointrisk.validation.vectors.questions import Row

Visit = tuple[float | None, float | None, float | None]
"""The time, and the markers y and z."""


def _patient(age: float, arm: str, *visits: Visit) -> list[Row]:
    return [{"id": "1", "time": t, "y": y, "z": z, "age": age, "arm": arm} for t, y, z in visits]


def _points(*rows: tuple[float, ...]) -> list[dict[str, Any]]:
    return [{"weight": weight, "effects": effects} for weight, *effects in rows]


_RISING = (0, 0.42, 3.6), (0.5, 0.71, 3.4), (1.1, 0.66, 3.5), (2, 1.34, 3.1), (2.6, 1.58, 2.9)

PATIENTS = {
    "rising": _patient(58.5, "b", *_RISING),
    "steady": _patient(
        44, "a", (0, -0.31, 3.9), (1, -0.12, 4.1), (2.5, -0.27, 3.8), (3, 0.05, 3.7), (4.5, 0.9, 3)
    ),
    "untidy": _patient(
        66.25,
        "c",
        (1.5, 1.21, None),
        (0.25, 0.8, 3.3),
        (3.5, 2.4, 2.7),
        (1.5, 0.93, 3.2),
        (0.75, None, 3.45),
    ),
    "one_visit": _patient(51, "b", (0, 0.95, 3.25)),
    "unmeasured": _patient(62, "a", (0, None, None)),
    "outlier": _patient(49, "a", (0, 0.3, 3.5), (1, -19.5, 3.5), (1.1, 20.5, 3.4), (2, 0.7, 3.3)),
    "many_visits": _patient(
        55,
        "a",
        *((k / 80, round(0.6 + k / 320 + (k * 7 % 13 - 6) / 12, 4), None) for k in range(240)),
    ),
    "in_days": _patient(
        58.5, "b", (0, 0.42, 3.6), (182, 0.71, 3.4), (401, 0.66, 3.5), (731, 1.34, 3.1)
    ),
    "born_1968": _patient(1968, "a", *_RISING),
    "tied": _patient(47, "b", (0, 0.2, 3.6), (1.2, 0.9, 3.3), (1.2, 0.5, 3.4), (2.2, 1.1, 3.2)),
    "repeated": _patient(47, "b", (0, 0.2, 3.6), (1.2, 0.9, 3.3), (1.2, 0.9, 3.3)),
    "gaps": _patient(53, "c", (0, None, 3.6), (0.8, 0.7, None), (1.6, None, None), (2.4, 1, 3.1)),
    "reversed": _patient(58.5, "b", *_RISING[::-1]),
    "on_landmark": _patient(60, "a", (0, 0.1, 3.7), (1.4, 0.6, 3.5), (3, 1.3, 3)),
    "past_landmark": _patient(60, "a", (0, 0.1, 3.7), (1.4, 0.6, 3.5), (3.01, 1.3, 3)),
    "quarterly": _patient(
        57, "c", *((k / 4, (k * 5 % 7 + k) / 10, 4 - (k * 3 % 5 + k) / 16) for k in range(12))
    ),
    "yes_no": _patient(58.5, "b", (0, 0, None), (0.5, 1, None), (1.1, 0, None), (2.6, 1, None)),
    "yes_no_untidy": _patient(
        44, "a", (1.5, 1, None), (0.25, None, None), (3.5, 0, None), (1.5, 1, None), (2, 0, None)
    ),
    "always_no": _patient(51, "b", *((k / 2, 0, None) for k in range(6))),
    "counted": _patient(58.5, "b", (0, 1, None), (0.5, 0, None), (1.1, 4, None), (2.6, 7, None)),
    "counted_untidy": _patient(
        44, "a", (1.5, 3, None), (0.25, None, None), (3.5, 9, None), (1.5, 3, None), (2, 0, None)
    ),
    "thousands": _patient(55, "a", (0, 1840, None), (1, 2105, None), (2.5, 2390, None)),
    "mixed": _patient(60, "a", (0, 0.1, 0), (0.7, None, 1), (1.4, 0.6, None), (2.5, 1.3, 1)),
}

POINTS = {
    "known": _points((1, 0.4, 0.08)),
    "three": _points((0.25, -0.6, -0.1), (0.5, 0.1, 0.05), (0.25, 0.9, 0.22)),
    "counts": _points((3, -0.8, 0.12), (0, 2, 0.5), (11, 0.3, -0.04), (6, 1.1, 0.15)),
}
