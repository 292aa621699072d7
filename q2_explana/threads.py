"""Short tasks on a pool of threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from q2_explana.progress import Progress, silent

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    n_threads: int,
    progress: Progress = silent,
) -> list[Result]:
    """Do every task and return the results in order.

    ``progress`` is called in the caller's thread. If it or a task raises, or on Ctrl-C,
    the tasks that have not started are dropped.
    """
    pool = ThreadPoolExecutor(n_threads) if min(n_threads, len(tasks)) > 1 else None
    results = []
    try:
        for result in pool.map(work, tasks) if pool else map(work, tasks):
            results.append(result)
            progress(len(results) / len(tasks))
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return results


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most ``size`` that cover ``range(total)``."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
