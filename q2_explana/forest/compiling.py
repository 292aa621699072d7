"""How kernels are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# Kernels never allocate, so reference counting (_nrt) would only slow their calls.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}

_SOURCES = b"".join(
    path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))
)
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Callable) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk.

    numba caches beside the source or, if that is read-only, in the user's cache folder.
    """
    # numba notices edits to a kernel's own file, but not to the functions it calls.
    function.__qualname__ += f"_{_VERSION}"
    compiled = numba.njit(**_OPTIONS, no_cfunc_wrapper=True)(function)
    # With no writable folder at all, each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def subroutine(function: Callable) -> Any:
    """Compile a function that only kernels call, into its callers."""
    return numba.njit(
        **_OPTIONS, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


class _FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[], object]) -> None:
        self.announce = announce
        self.announced = False

    def on_start(self, event: event.Event) -> None:
        if not self.announced:
            self.announced = True
            self.announce()

    def on_end(self, event: event.Event) -> None:
        pass


@contextlib.contextmanager
def announcing_compilation(announce: Callable[[], object]) -> Iterator[None]:
    """Call ``announce`` once if a kernel used in this block is not yet in the cache."""
    with event.install_listener("numba:compile", _FirstCompile(announce)):
        yield
