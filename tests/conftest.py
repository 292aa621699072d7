import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25
)
settings.load_profile("seeded")

# As if this Python's environment were active, for `qiime` and for parsl's workers.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public studies that may lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public studies are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def qiime_environment(tmp_path_factory):
    """TMPDIR holds QIIME 2's cache, in which two runs of one pipeline would collide."""
    return os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("tmp"))}


@pytest.fixture
def qiime(qiime_environment, tmp_path):
    """Run the real command in ``tmp_path``: ``qiime("explana", "report", ...)``.

    Gives the finished process. It must succeed, unless ``check=False``.
    """

    def run(*arguments, check=True):
        done = subprocess.run(
            ["qiime", *map(str, arguments)],
            cwd=tmp_path,
            env=qiime_environment,
            capture_output=True,
            text=True,
            start_new_session=True,  # keeps progress bars off the terminal
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    return run
