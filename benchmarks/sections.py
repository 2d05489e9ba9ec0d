"""A table whose rows are measured one at a time, and printed as they come."""

import os
import platform
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[1]

Row = Callable[[], Sequence[str]]
"""Measures, and returns the cells after the row's name."""


class UnavailableError(Exception):
    """What a row needs is not installed."""


@dataclass(frozen=True)
class Folders:
    scratch: Path
    cache: Path


@dataclass(frozen=True)
class Section:
    title: str
    method: str
    heads: Sequence[str]
    rows: Mapping[str, Row]


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    libraries = (f"{name} {version(name)}" for name in ("numpy", "scipy", "python-flint"))
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB, "
        f"load {os.getloadavg()[0]:.1f} at the start; {platform.system()}, "
        f"Python {platform.python_version()}, {', '.join(libraries)}."
    )


def print_section(section: Section, wanted: Callable[[str], bool]) -> bool:
    """Return whether no row failed. One that does costs the others nothing."""
    rows = {name: row for name, row in section.rows.items() if wanted(name)}
    if not rows:
        return True
    print(f"\n## {section.title}\n\n{section.method}\n")
    print(_line(section.heads), "|---" * len(section.heads) + "|", sep="\n", flush=True)
    failed = False
    for name, row in rows.items():
        try:
            cells = [name, *row()]
        except UnavailableError as error:
            cells = [name, f"not run: {error}"]
        except Exception:
            traceback.print_exc()
            cells, failed = [name, "FAILED"], True
        print(_line(cells + [""] * (len(section.heads) - len(cells))), flush=True)
    return not failed


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def figure(number: float) -> str:
    """Three significant digits, which is more than a timing repeats."""
    return f"{float(f'{number:.3g}'):,g}" if number < 1e5 else f"{number:,.0f}"


def duration(seconds: float) -> str:
    size, unit = next(
        u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if max(seconds, 1e-6) >= u[0]
    )
    return f"{figure(seconds / size)} {unit}"
