"""What surrounds the fitting in any action: threads, progress and being stopped."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from q2_explana.progress import Progress, announce, progress_bar

COMPILING = "Compiling for this computer. This happens once, after installing."


def count_threads(n_jobs: int) -> int:
    """At most the cores that we may use. QIIME 2 passes ``auto``, all of them, as 0."""
    from joblib import cpu_count

    return min(n_jobs or cpu_count(), cpu_count())


def wait_for(steps: Sequence[Any]) -> list[Any]:
    """The output of each of a pipeline's steps, which parsl may still be running.

    A failure is raised as itself, once the other steps have ended and can be resumed
    from. Older releases also refuse a list of both resumed and pending outputs.
    """
    for step in steps:
        with suppress(Exception):
            step._result()
    return [step._result()[0] for step in steps]


@contextmanager
def fitting(label: str) -> Iterator[Progress]:
    """Show progress under ``label``, and say so if kernels must be compiled first."""
    from q2_explana.forest import announcing_compilation

    with (
        _SERIAL_BLAS.held(),
        announcing_compilation(_announce_compiling),
        progress_bar(label) as advance,
    ):

        def progress(done: float) -> None:
            if _parsl_is_closing():
                raise InterruptedError("The pipeline was stopped.")
            advance(done)

        yield progress


@cache
def _announce_compiling() -> None:
    announce(COMPILING)


def _parsl_is_closing() -> bool:
    """Ctrl-C reaches only the main thread, which then waits for parsl's threads."""
    from parsl import DataFlowKernelLoader
    from parsl.errors import NoDataFlowKernelError

    try:
        return DataFlowKernelLoader.dfk().cleanup_called
    except NoDataFlowKernelError:
        return False


class _SerialBlas:
    """Keeps BLAS on one thread for as long as any step of this process is fitting.

    Its idle threads spin, and their number changes the last digits of a product.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limits = ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._holders:
                self._limits.enter_context(threadpool_limits(1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limits.close()


_SERIAL_BLAS = _SerialBlas()
