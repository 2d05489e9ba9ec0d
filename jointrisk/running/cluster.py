"""Workers on a Dask cluster. It is Dask that gives a lost worker's parts to the others."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from threading import Lock
from typing import Any

from jointrisk.errors import OptionError
from jointrisk.running.workers import Submit

_PATIENCE, _PATIENCE_FOR_A_WORKER = 10, 30
"""Seconds to wait for the scheduler, and then for its first worker."""
_DECIDE_THE_DIGITS = ("jointrisk", "numpy", "scipy", "sympy", "python-flint")
_ONE_AT_A_TIME = Lock()
"""The reference's precision belongs to the process, and a worker may have several threads."""


@contextmanager
def cluster(address: str) -> Iterator[Submit]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import resolve_address
    except ImportError:
        advice = "in a clone of jointrisk, run pip install '.[dask]'"
        raise OptionError("scheduler", f"needs Dask; {advice}") from None
    try:
        # A client that fails on a malformed address takes long to close.
        resolve_address(address)
        client = Client(address, timeout=_PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OptionError("scheduler", f"cannot reach {address!r}: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_FOR_A_WORKER)
        except TimeoutError:
            raise OptionError("scheduler", f"{address!r} has no workers") from None
        yield partial(client.submit, _on_a_worker, _versions(), pure=False)
    except KilledWorker:
        raise OptionError(
            "scheduler", "one part ended several workers in turn; give them more memory"
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise OptionError("scheduler", f"the connection to {address!r} was lost") from None
    finally:
        # Whatever ended the connection is the thing to report.
        with suppress(Exception):
            client.close()  # type: ignore[no-untyped-call]


@cache
def _versions() -> tuple[str, ...]:
    return tuple(f"{name} {version(name)}" for name in _DECIDE_THE_DIGITS)


def _on_a_worker(expected: tuple[str, ...], task: Callable[[], Any]) -> Any:
    for here, there in zip(_versions(), expected, strict=True):
        if here != there:
            raise OptionError("scheduler", f"a worker has {here}; install {there} on them all")
    with _ONE_AT_A_TIME:
        return task()
