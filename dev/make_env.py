"""Build a real QIIME 2 in a virtual environment, from PyPI and Debian sid.

Usage: make_env.py new|old FOLDER. The two stacks bracket the supported releases
(docs/architecture.md). Nothing is installed outside FOLDER.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DEV = Path(__file__).resolve().parent
# Python 3.12.1 leaves a framework lock behind that stalls the next action for minutes.
PYTHON_VERSIONS = {"new": ("3.11", "3.12"), "old": ("3.10",)}
DEBIAN_PACKAGES = [
    *("q2cli", "q2-types", "q2templates", "q2-feature-table"),
    *("libjs-bootstrap", "libjs-jquery", "node-jquery", "node-normalize.css"),
    "fonts-glyphicons-halflings",
]
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
LAUNCHER = """#!{python}
import warnings

from q2cli.__main__ import qiime

warnings.filterwarnings("ignore", "pkg_resources is deprecated")

if __name__ == "__main__":
    qiime(prog_name="qiime")
"""
# Both variables locate caches, which two stacks must not share.
STARTUP = (
    "import os, sys; sys.dont_write_bytecode = False; "
    "os.environ['CONDA_PREFIX'] = sys.prefix; "
    "os.environ['TMPDIR'] = os.path.join(sys.prefix, 'tmp')\n"
)


def run(*command: object, cwd: Path | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"Set-up failed at: {' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def find_python(stack: str) -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"
    for version in PYTHON_VERSIONS[stack]:
        installed = sorted(pyenv.glob(f"{version}.*/bin/python"))
        if found := (installed[-1] if installed else shutil.which(f"python{version}")):
            return str(found)
    sys.exit(f"The {stack} stack needs Python {' or '.join(PYTHON_VERSIONS[stack])}.")


def debian_mirror() -> str:
    for path in sorted(Path("/etc/apt").glob("sources.list*/*")) + [
        Path("/etc/apt/sources.list")
    ]:
        lines = path.read_text().splitlines() if path.is_file() else []
        for word in " ".join(x for x in lines if not x.startswith("#")).split():
            if "://" in word and word.rstrip("/").endswith("/debian"):
                return word
    sys.exit(
        "No Debian mirror is among this system's apt sources. Create a conda "
        "environment from environment-files/, activate it, and run make again."
    )


def unpack_debian(packages: list[str], site_packages: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder)
        for part in ("lists/partial", "cache/archives/partial", "none", "root"):
            (state / part).mkdir(parents=True)
        (state / "status").touch()
        source = f"deb [signed-by={KEYRING}] {debian_mirror()} sid main\n"
        (state / "sources.list").write_text(source)
        private = {
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": state / "none",
            "Dir::State::lists": state / "lists",
            "Dir::State::status": state / "status",
            "Dir::Cache": state / "cache",
            "Acquire::Languages": "none",
        }
        apt = ["apt-get", *(f"-o{key}={value}" for key, value in private.items())]
        run(*apt, "update", "--error-on=any")
        run(*apt, "download", *packages, cwd=state)
        for package in state.glob("*.deb"):
            run("dpkg", "-x", package, state / "root")
        # Web assets are symbolic links into the other packages.
        shutil.copytree(
            state / "root/usr/lib/python3/dist-packages",
            site_packages,
            dirs_exist_ok=True,
        )


def build(stack: str, prefix: Path) -> None:
    python = prefix / "bin/python"
    print(f"Building the {stack} QIIME 2 stack in {prefix}", flush=True)
    run(find_python(stack), "-m", "venv", "--clear", prefix)
    run(python, "-m", "pip", "install", "--no-compile", "uv")
    install = (python, "-m", "uv", "pip", "install", "--python", python)
    pins, tools = DEV / f"requirements-{stack}.txt", DEV / "requirements-tools.txt"
    run(*install, "-r", pins, "-r", tools, "-e", DEV.parent)
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-requires-python",
        "boruta-shap-min==0.1.4")  # fmt: skip

    site_packages = next(prefix.glob("lib/python3.*/site-packages"))
    unpack_debian(DEBIAN_PACKAGES + ["qiime"] * (stack == "old"), site_packages)
    if stack == "new":
        (site_packages / "qiime2").mkdir()
        shutil.copy(DEV / "qiime2_alias.py", site_packages / "qiime2/__init__.py")
        # rachis refuses a name with a space in one of this older plugin's examples.
        examples = site_packages / "q2_feature_table/_examples.py"
        examples.write_text(examples.read_text().replace("visual summary", "summary"))
    for part in ("tmp", "conda-meta"):
        (prefix / part).mkdir()
    (site_packages / "qiime2_stack.pth").write_text(STARTUP)
    (prefix / "bin/qiime").write_text(LAUNCHER.format(python=python))
    (prefix / "bin/qiime").chmod(0o755)
    run(prefix / "bin/qiime", "dev", "refresh-cache")


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]).resolve())
