"""A progress bar on standard error, if that is a terminal and the run turns out to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any

_DELAY = 1.0
"""Seconds for which a run shows nothing."""


@contextmanager
def progress_bar(count: int) -> Iterator[Callable[[Any], Any]]:
    """Yield a function that counts one more part as done, and hands its result on."""
    if count < 2 or not (sys.stderr and sys.stderr.isatty()):
        yield lambda result: result
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    )
    task = bar.add_task("predicting", total=count)

    def counted(result: Any) -> Any:
        bar.advance(task)
        return result

    timer = Timer(_DELAY, bar.start)
    try:
        timer.start()
        yield counted
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
