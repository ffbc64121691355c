"""The docs name what exists, as it exists."""

import inspect
import re
from pathlib import Path

import pytest

import frames
import shem
from shem import cognition, segmentation, tasks
from shem.training.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
API = (ROOT / "docs/api.md").read_text("utf-8")
MODULES = {
    "shem": shem,
    "tasks": tasks,
    "segmentation": segmentation,
    "cognition": cognition,
    "frames": frames,
}


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`\w+\.(\w+)", API))
    assert {name for module in MODULES.values() for name in module.__all__} <= listed


def test_the_api_page_has_the_real_signatures(model):
    calls = re.findall(r"`(\w+)\.(\w+)(\([^`]*\))`", API)
    assert len(calls) > 50
    for owner, name, written in calls:
        real = inspect.signature(getattr(MODULES.get(owner, model), name)).parameters.values()
        assert written == str(inspect.Signature([each.replace(annotation=each.empty) for each in real]))


def test_every_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text("utf-8")
    names = {*Settings.model_fields, *Settings().network.model_dump()}
    assert names <= {word for code in re.findall("`(.+?)`", page) for word in code.split(".")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text("utf-8").lower())
            assert anchor in {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
