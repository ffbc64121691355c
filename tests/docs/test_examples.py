"""Runs the examples in the README and the manual. Only their training is cut short."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from shem.cli import app
from shem.cognition import base
from shem.experiments import run as sweeping
from shem.segmentation import registry
from shem.training import run as training

pytestmark = pytest.mark.parser
ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a download, a cluster or minutes, so only their options are checked.
ELSEWHERE = re.compile("hf:|--scheduler|--devices|MiniLM|--preset (bart|swcc)|nltk_data|cognition episodic")
NUMBER = r"\d+\.\d+"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def commands():
    lines = (line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines())
    found = (re.match(r"(?:(.+) \| )?shem (?!.*TASK)(.+?)( > \S+)? *(#.*)?$", line) for line in lines)
    return list(dict.fromkeys(match.group(1, 2) for match in found if match))


@pytest.fixture(autouse=True)
def among_the_files(example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "here"))
    limits, expand, train = training.Limits, sweeping.expand, base.train
    monkeypatch.setattr(training, "Limits", lambda deadline, _: limits(deadline, 1))
    monkeypatch.setattr(sweeping, "expand", lambda grid: expand(grid)[:1])
    monkeypatch.setattr(base, "train", lambda stage, progress: train(stage._replace(steps=2), progress))
    yield
    registry._methods.cache_clear()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page):
    shutil.rmtree("model")
    shutil.rmtree("gated")
    names = {"shem": sys.modules["shem"]}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize(("source", "command"), commands())
def test_commands_run(shem, monkeypatch, source, command):
    name, *arguments = shlex.split(command)
    if ELSEWHERE.search(command):
        assert typer.main.get_command(app).commands[name].make_context(name, arguments).params
        return
    output = Path(arguments[arguments.index("-o") + 1]) if "-o" in arguments else None
    if output and output.exists():
        shutil.rmtree(output)
    if source:
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(subprocess.check_output(source, shell=True)))
        )
    printed = shem(name, *arguments).out
    assert output.exists() if output else printed


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "console")])
def test_printed_output_is_what_the_docs_show(shem, block):
    command, _, shown = block.removeprefix("$ shem ").partition("\n")
    printed = shem(*shlex.split(command)).out
    assert re.sub(NUMBER, "", printed).split() == re.sub(NUMBER, "", shown).split()
    ours, theirs = (list(map(float, re.findall(NUMBER, text))) for text in (printed, shown))
    assert ours == pytest.approx(theirs, abs=0.011)
