import csv
import json

import pytest

from shem.cognition.elman_mcrae import experiment as scripts
from shem.cognition.episodic import experiment

SMALL = {
    "reprise": ["steps=2", "test_length=30", "goal_length=2"],
    "gatel0rd": ["steps=2", "skip_steps=2"],
    "episodic": ["supervised_steps=2", "reinforced_steps=2", "hidden=8"],
    "prednet": ["steps=2", "side=8"],
}


@pytest.mark.parametrize("name", SMALL)
def test_an_untrained_model_is_reported_as_not_reproducing(shem, tmp_path, monkeypatch, name):
    monkeypatch.setattr(experiment, "_TEST_STREAMS", 100)
    settings = [f"--set={pair}" for pair in SMALL[name]]
    assert "0 of 1" in shem("cognition", name, "-o", tmp_path / "out", "--seeds", "4", *settings).out
    assert (tmp_path / "out/figure.png").read_bytes().startswith(b"\x89PNG")


def test_an_experiment_writes_what_it_prints(shem, tmp_path):
    options = "--seeds", "0,1", "--set", "steps=200"
    found = json.loads(shem("cognition", "Elman_McRae", "-o", tmp_path / "out", *options, "--json").out)
    assert found["claims"]["It fills in the unmentioned instrument"] == 2
    assert found == json.loads((tmp_path / "out/findings.json").read_text())
    for row in csv.DictReader((tmp_path / "out/table.csv").read_text().splitlines()):
        mean = (float(row["seed 0"]) + float(row["seed 1"])) / 2
        assert found["figures"][row["measure"]]["mean"] == pytest.approx(mean)
    assert "already exists" in shem("cognition", "reprise", "-o", tmp_path / "out", status=1).err


def test_a_corpus_adds_the_baseline_for_complete(shem, tmp_path, corpus, monkeypatch):
    monkeypatch.setattr(scripts, "_TEST_DOCUMENTS", 20)
    settings = "--set=steps=1", f"--set=corpus={corpus}", "--set=corpus_steps=60", "--seeds=0"
    figures = json.loads(shem("cognition", "elman-mcrae", "-o", tmp_path / "out", *settings, "--json").out)[
        "figures"
    ]
    ours, frequency = (
        figures[f"verb among ten, %, {name}"]["mean"] for name in ("Elman and McRae", "frequency")
    )
    assert ours > frequency


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reprize"], "Did you mean 'reprise'"),
        (["reprise", "--set", "step=1"], "Did you mean 'steps'"),
        (["reprise", "--seeds", "1,1"], "must be different"),
        (["reprise", "--seeds", "one"], "whole numbers"),
    ],
)
def test_mistakes_are_refused_before_any_work(shem, tmp_path, arguments, message):
    assert message in shem("cognition", *arguments, "-o", tmp_path / "out", status=1).err
    assert not list(tmp_path.iterdir())
