"""Worker processes on this machine.

Unlike the standard library's, loky's can be ended in mid-task, and do not run the caller's script.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import loky  # type: ignore[import-untyped, import-not-found, unused-ignore]

from jointrisk.errors import OptionError
from jointrisk.running.signals import handled
from jointrisk.running.workers import Submit

_WATCH_EVERY = 1.0


@contextmanager
def pool(jobs: int) -> Iterator[Submit]:
    executor = loky.ProcessPoolExecutor(jobs, initializer=_serve, initargs=(os.getpid(),))
    try:
        # A terminal sends Ctrl-C to the workers too, but it is for this process to end them. The
        # first task starts them all, and they inherit what is ignored.
        with handled(signal.SIGINT, signal.SIG_IGN):
            executor.submit(int)
        yield executor.submit
    except loky.BrokenProcessPool:
        raise OptionError(
            "jobs", "a worker process was ended, perhaps for lack of memory; try fewer"
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Work for as long as the parent lives: if it is killed, it cannot end its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_EVERY)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
