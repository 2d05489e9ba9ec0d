"""Worker processes on this machine.

Unlike the standard library's, loky's can be ended in mid-task, and do not run the caller's script.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import loky  # type: ignore[import-untyped, import-not-found, unused-ignore]

from jointrisk.errors import OptionError
from jointrisk.running.workers import Submit


@contextmanager
def pool(jobs: int) -> Iterator[Submit]:
    # A terminal sends Ctrl-C to the workers too, but it is for this process to end them.
    executor = loky.ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield executor.submit
    except loky.BrokenProcessPool:
        raise OptionError(
            "jobs", "a worker process was ended, perhaps for lack of memory; try fewer"
        ) from None
    finally:
        executor.shutdown(kill_workers=True)
