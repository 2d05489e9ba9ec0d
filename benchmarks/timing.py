"""The CPU time of a call, and the time and memory of a whole process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

ENOUGH_SECONDS, MOST_REPEATS = 0.5, 50
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# A child's peak memory starts at its parent's, so a small process starts the one to be measured.
_STARTER = """
import json, os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
cpu, wall = used.ru_utime + used.ru_stime, time.perf_counter() - start
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([os.waitstatus_to_exitcode(status), cpu, wall, peak]))
"""


class Usage(NamedTuple):
    status: int
    cpu: float
    wall: float
    peak_bytes: int
    """Of the largest process, if it has children."""


def timed(call: Callable[[], Result], enough: float = ENOUGH_SECONDS) -> tuple[float, Result]:
    """Repeat a call until it has had enough CPU time. Return the median, and its result."""
    seconds: list[float] = []
    while not seconds or (sum(seconds) < enough and len(seconds) < MOST_REPEATS):
        start = time.process_time()
        result = call()
        seconds.append(time.process_time() - start)
    return median(seconds), result


def python(
    *arguments: object, folder: Path | None = None, allowed: tuple[int, ...] = (0,)
) -> Usage:
    """Run Python in a process of its own, which must end with an allowed status."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | ONE_THREAD
    # An installed package has its bytecode.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    ended = subprocess.run(
        [sys.executable, "-S", "-c", _STARTER, *command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    usage = Usage(*json.loads(ended.stdout))
    if usage.status not in allowed:
        raise RuntimeError(f"{' '.join(command)} ended with {usage.status}: {ended.stderr}")
    return usage


def command(
    *arguments: object, folder: Path | None = None, allowed: tuple[int, ...] = (0,)
) -> Usage:
    return python("-m", "jointrisk", *arguments, folder=folder, allowed=allowed)
