"""Vega, Vega-Lite and ``vegaEmbed`` as one script, built once per user."""

import contextlib
import hashlib
import os
import tempfile
from importlib.metadata import version
from pathlib import Path


def vega_script() -> bytes:
    """Return the script. Building it takes seconds, so a copy is cached if possible."""
    with contextlib.suppress(OSError, RuntimeError):
        digest, _, script = _cache_file().read_bytes().partition(b"\n")
        if digest == _digest(script):
            return script

    import vl_convert

    script = vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
    # A missing or read-only home folder only costs time.
    with contextlib.suppress(OSError, RuntimeError):
        _replace(_cache_file(), _digest(script) + b"\n" + script)
    return script


def _cache_file() -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root, "q2-explana", f"vega-{version('vl-convert-python')}")


def _digest(script: bytes) -> bytes:
    return hashlib.sha256(script).hexdigest().encode()


def _replace(path: Path, content: bytes) -> None:
    """Write in one step, so that a run beside this one never reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)
