import csv
import statistics
from pathlib import Path

import pytest

import shem
from shem import ShemError
from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import Links, Sizes, build_vocabulary
from shem.experiments import run
from shem.experiments.grid import expand
from shem.training.settings import given_settings

TINY = {"network": {"width": 16, "participants": 20}, "batch_size": 8, "validation_chains": 8, "max_steps": 2}
TINY |= {"limit": 8, "progress": False}


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_sweep_resumes_and_reports_its_runs(corpus, tmp_path, monkeypatch):
    grid, measured, real = (
        {"preset": ["ssdvae", "lm"], "observe": [0.2, 0.9], "seeds": [0, 1]},
        [],
        run.measure,
    )

    def interrupted_once(model, *rest):
        measured.append(model.preset)
        if len(measured) == 2:
            raise KeyboardInterrupt
        return real(model, *rest)

    monkeypatch.setattr(run, "measure", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        shem.sweep(corpus, tmp_path / "out", **grid, **TINY)
    rows = shem.sweep(corpus, tmp_path / "out", **grid, **TINY)
    assert len(measured) == 7
    assert [tuple(row.settings.values()) for row in rows] == [("ssdvae", 0.2), ("ssdvae", 0.9), ("lm", None)]
    runs, means = (table(tmp_path / "out" / name) for name in ("runs.csv", "results.csv"))
    of_lm = [float(row["true perplexity"]) for row in runs if row["preset"] == "lm"]
    assert float(means[2]["true perplexity: mean"]) == pytest.approx(statistics.mean(of_lm))
    assert float(means[2]["true perplexity: deviation"]) == pytest.approx(statistics.stdev(of_lm))
    assert means[2]["reconstruction, base: mean"] == ""
    assert (tmp_path / "out" / "observe.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ShemError, match="max_steps was 2, not 3"):
        shem.sweep(corpus, tmp_path / "out", **TINY | {"max_steps": 3})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_steps": None}, "needs max_steps"),
        ({"relation": ["using", "usng"]}, "Did you mean 'using'"),
        ({"observe": []}, "no value for observe"),
        ({"preset": "swcc"}, "only embed"),
        ({"seeds": range(200), "batch_size": range(2, 200)}, "may have 10,000"),
        ({}, "already exists"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_trains(corpus, tmp_path, settings, message):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ShemError, match=message):
        shem.sweep(corpus, tmp_path, **TINY | settings)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_papers_grid_runs_nothing_twice():
    grid = given_settings(Path(__file__).parents[2] / "examples" / "paper.yaml")
    runs = expand({name: value for name, value in grid.items() if name not in ("seeds", "max_steps")})
    assert len({run.name for run in runs}) == len(runs) == 3 * (5 + 5 + 2 + 12 + 2)


def test_shuffled_links_keep_their_number_and_lose_their_meaning(corpus):
    cache, sizes = CorpusCache(Corpus(corpus)), Sizes(10, 10, 10, None)
    true, shuffled = (build_vocabulary(cache, sizes, Links("inheritance", seed), []) for seed in (None, 0))

    def links(vocabulary):
        named = ((vocabulary.frames[a], vocabulary.abstract_frames[b]) for a, b in vocabulary.projection)
        return {(frame, above) for frame, above in named if frame != above}

    assert len(links(shuffled)) == pytest.approx(len(links(true)), abs=3)
    assert len(links(shuffled) & links(true)) < len(links(true)) / 10


def test_a_setting_of_none_is_a_row_and_a_diverged_run_stops_no_other(corpus, tmp_path, monkeypatch):
    real = run.train

    def diverging_unclipped(*arguments, **settings):
        if settings["clip"] is None:
            raise run.Diverged
        return real(*arguments, **settings)

    monkeypatch.setattr(run, "train", diverging_unclipped)
    rows = shem.sweep(corpus, tmp_path / "out", preset="lm", clip=[None, 1], seeds=[0], **TINY)
    assert [(row.settings["clip"], row.seeds, bool(row.figures)) for row in rows] == [
        ("none", 0, False),
        (1, 1, True),
    ]
