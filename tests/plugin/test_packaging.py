import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path

from q2_explana import __version__

ROOT = Path(__file__).parents[2]
RECIPE = (ROOT / "recipe/meta.yaml").read_text()


def test_a_wheel_built_from_the_sdist_holds_every_file_of_the_package(tmp_path):
    source = tmp_path / "source"
    caches = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(ROOT / "q2_explana", source / "q2_explana", ignore=caches)
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = {
        str(path.relative_to(source))
        for path in source.glob("q2_explana/**/*")
        if path.is_file()
    }
    build = [sys.executable, "-m", "build", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert files <= set(wheel.namelist())


def test_no_dependency_is_pinned_and_the_recipe_lists_them_all():
    listed = re.findall(r"- ([\w-]+)", RECIPE.split("  run:")[1].split("test:")[0])
    assert set(requires("q2-explana")) <= set(listed)


def test_the_recipe_and_the_changelog_have_this_version():
    assert f'version: "{__version__}"' in RECIPE
    assert f"## {__version__}" in (ROOT / "CHANGELOG.md").read_text()
