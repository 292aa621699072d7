"""The commands of the README and the tutorials, by command line and by Python API."""

import re
import shlex
from pathlib import Path

import biom
import pytest
import qiime2
from qiime2.sdk import PluginManager, Result
from qiime2.sdk.util import is_collection_type, parse_primitive

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = [ROOT / "README.md", *sorted(ROOT.glob("docs/tutorial-*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def options_of(words):
    """{"p-columns": ["a", "b"]} from the words of a command."""
    options = {}
    for word in words:
        if word.startswith("--"):
            values = options.setdefault(word[2:], [])
        else:
            values.append(word)
    return options


def as_argument(action, flag, values):
    kind, name = flag[0], flag[2:].replace("-", "_")
    if kind == "m":
        if values[0].endswith(".qza"):
            return "metadata", qiime2.Artifact.load(values[0]).view(qiime2.Metadata)
        return "metadata", qiime2.Metadata.load(values[0])
    if not values:
        return name, True
    wanted = action.signature.signature_order[name].qiime_type
    if kind == "i":
        artifacts = [qiime2.Artifact.load(path) for path in values]
        return name, artifacts if is_collection_type(wanted) else artifacts[0]
    text = values if is_collection_type(wanted) else values[0]
    return name, parse_primitive(wanted, text)


def repeat_by_api(command, files_of):
    """Call the action of a command that has run. It must give the same data."""
    program, plugin, *words = shlex.split(command)
    if program != "qiime" or plugin == "tools" or "--example-data" in words:
        return
    action = PluginManager().plugins[plugin].actions[words[0].replace("-", "_")]
    options = options_of(words[1:])
    given = [as_argument(action, k, v) for k, v in options.items() if k[0] != "o"]
    for name, result in action(**dict(given))._asdict().items():
        (path,) = options.get(f"o-{name.replace('_', '-')}") or [
            f"{options['output-dir'][0]}/{name}{result.extension}"
        ]
        saved = Result.load(path)
        saved.validate()
        assert saved.type == result.type
        if "FeatureTable" in str(result.type):  # a BIOM file records when it was made
            assert saved.view(biom.Table) == result.view(biom.Table)
        else:
            assert files_of(saved) == files_of(result)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_every_command_runs_both_ways(page, bash, files_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "".join(blocks(page, "bash"))
    bash(script)
    assert (tmp_path / "report.qzv").exists()
    for command in filter(None, script.replace("\\\n", "").splitlines()):
        repeat_by_api(command, files_of)
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page, actions):
    text = page.read_text()
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    known = {
        name.replace("_", "-")
        for action in actions.values()
        for name in action.signature.signature_order
    }
    if page.name != "migrating.md":  # which names other tools' options too
        assert set(re.findall(r"--[ip]-(?:no-)?([a-z][a-z-]+)", text)) <= known
