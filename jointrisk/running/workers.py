"""Who computes the parts: this process, a pool of others, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol, TypeVar

from jointrisk.checks import count_up_to
from jointrisk.errors import OptionError
from jointrisk.running.progress import progress_bar

Result = TypeVar("Result")

MAX_JOBS = 1024
_AHEAD = 2 * MAX_JOBS
"""Parts handed out before the oldest is waited for, so that a slow one leaves nobody idle."""


class Pending(Protocol):
    def result(self) -> Any: ...


Submit = Callable[[Callable[[], Any]], Pending]


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str | None = None

    @contextmanager
    def results(
        self, tasks: Iterable[Callable[[], Result]], count: int
    ) -> Iterator[Iterator[Result]]:
        """Give each of `count` tasks' results once, in order. Leaving ends any work under way."""
        with ExitStack() as stack:
            if self.scheduler:
                from jointrisk.running.cluster import cluster

                found = _in_order(stack.enter_context(cluster(self.scheduler)), tasks)
            elif (jobs := min(self.jobs, count)) > 1:
                from jointrisk.running.pool import pool

                found = _in_order(stack.enter_context(pool(jobs)), tasks)
            else:
                found = (task() for task in tasks)
            yield map(stack.enter_context(progress_bar(count)), found)


IN_PROCESS = Workers()


def checked_workers(jobs: object, scheduler: object) -> Workers:
    count = count_up_to("jobs", jobs, MAX_JOBS)
    if scheduler is None:
        return Workers(count)
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise OptionError(
            "scheduler", f"should be an address such as tcp://host:8786, not {scheduler!r:.60}"
        )
    if count > 1:
        raise OptionError("jobs", "applies to this machine; a cluster has its own workers")
    return Workers(scheduler=scheduler.strip())


def _in_order(submit: Submit, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    tasks = iter(tasks)
    pending = deque(map(submit, islice(tasks, _AHEAD)))
    while pending:
        yield pending[0].result()
        pending.popleft()
        pending.extend(map(submit, islice(tasks, 1)))
