import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import q2_explana
from q2_explana.forest import ForestSettings, bin_columns, grow_mixed_forest
from q2_explana.threads import run_tasks

FIRST_USE = """
import numpy as np
from q2_explana.forest import announcing_compilation, bin_columns
with announcing_compilation(lambda: print("compiling")):
    print(bin_columns(np.eye(2)).codes.tolist())
"""


def test_progress_rises_to_one(rng):
    data, reports = bin_columns(rng.normal(size=(40, 5))), []
    settings = ForestSettings(n_trees=30, n_threads=2)
    subjects = np.arange(40) // 4
    grow_mixed_forest(data, subjects + 0.0, subjects, settings, progress=reports.append)
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert reports[-1] == 1


@pytest.mark.parametrize("n_threads", [1, 2])
def test_an_interrupt_drops_the_waiting_tasks(n_threads):
    started = []

    def work(task):
        started.append(task)
        threading.Event().wait(0.01)

    def interrupt(done):
        raise KeyboardInterrupt

    threads_before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run_tasks(work, range(1000), n_threads, interrupt)
    assert len(started) < 500
    assert threading.active_count() == threads_before


def test_an_unwritable_install_compiles_once_and_says_so(tmp_path):
    source, package = Path(q2_explana.__file__).parent, tmp_path / "q2_explana"
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(source / "forest", package / "forest", ignore=skip)
    for name in ("__init__.py", "progress.py"):
        shutil.copy(source / name, package)
    # A file in the cache folder's place stops root too, which permissions would not.
    blocked = package / "forest" / "__pycache__"
    blocked.touch()

    def run(home):
        environment = {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
        environment.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-c", FIRST_USE]
        output = subprocess.check_output(
            command, cwd=tmp_path, env=environment, text=True
        )
        return output.splitlines()

    codes = "[[1, 0], [0, 1]]"
    assert run(tmp_path / "home") == ["compiling", codes]
    assert run(tmp_path / "home") == [codes]
    assert run(blocked) == ["compiling", codes]
