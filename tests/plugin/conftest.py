import subprocess
import zipfile
from pathlib import Path

import pytest
import qiime2
from qiime2.sdk import PluginManager

from q2_explana.simulate.realistic import simulate_study
from q2_explana.simulate.scenario import Scenario


@pytest.fixture(scope="session")
def actions():
    return PluginManager().plugins["explana"].actions


@pytest.fixture(scope="session")
def study():
    scenario = Scenario(30, 3, 20, missed_visits=0, n_linear=2, effect_size=1.5)
    return simulate_study(scenario, seed=3)


@pytest.fixture(scope="session")
def arguments(study):
    """What select-features needs to analyse ``study`` quickly."""
    return {
        "table": qiime2.Artifact.import_data("FeatureTable[Frequency]", study.table),
        "metadata": qiime2.Metadata(study.metadata),
        "outcome_column": "outcome",
        "individual_id_column": "subject",
        "state_column": "time",
        "predictor_columns": ["medicine", "bmi"],
        "n_estimators": 40,
        "n_trials": 20,
    }


@pytest.fixture(scope="session")
def files_of(tmp_path_factory):
    """A result's data as {relative path: bytes}."""

    def read(result):
        path = result.save(str(tmp_path_factory.mktemp("result") / "result"))
        with zipfile.ZipFile(path) as archive:
            return {
                str(Path(*parts[2:])): archive.read(name)
                for name in archive.namelist()
                if (parts := Path(name).parts)[1] == "data"
            }

    return read


@pytest.fixture
def bash(qiime_environment, tmp_path):
    """Run a script in ``tmp_path``. Every command must succeed."""

    def run(script):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=qiime_environment,
            capture_output=True,
            text=True,
            start_new_session=True,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"

    return run
