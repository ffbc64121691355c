from collections import Counter

import numpy as np
import pytest

from shem import ShemError, tasks
from shem.corpus.storage import Corpus, split_of
from shem.model import Model
from shem.model.ranking import Continuation, log_likelihoods
from shem.nn.presets import build_network
from shem.nn.settings import Architecture
from shem.nn.words import shipped_subwords
from shem.tasks import Sample, cloze, similarity
from shem.tasks.baselines import VerbBigrams
from shem.tasks.cloze.items import build_items
from shem.tasks.missing.locating import evaluate_gaps
from shem.tasks.report import credit, percentage


@pytest.mark.parametrize(
    ("scores", "earned"), [([2, 1], 1), ([1, 2], 0), ([3, 3, 3, 0], 1 / 3), ([0, 1, 1], 0)]
)
def test_a_tie_splits_the_credit(scores, earned):
    assert credit(scores) == earned


def test_intervals_match_the_binomial():
    figure = percentage("coin", "accuracy", [0, 1] * 200)
    assert (figure.value, figure.low, figure.high) == pytest.approx((50, 45.1, 54.9), abs=0.6)


def test_cloze_items_are_seeded_and_built_as_stated(corpus):
    stories = Sample().stories(corpus, 6)
    items = build_items(stories, Sample())
    assert items == build_items(stories, Sample()) != build_items(stories, Sample(seed=1))
    assert [item.id for item in items["inverse"]] == [name for name, _ in stories]
    assert {split_of(name) for name, _ in stories} == {"test"}
    for number, (_, events) in enumerate(stories):
        for kind, cut in ("inverse", 1), ("multiple-choice", 5):
            _, context, (true, *wrong) = items[kind][number]
            assert context + true == events[:6] and len(wrong) == 5
            others = [other[cut:6] for place, (_, other) in enumerate(stories) if place != number]
            assert all(chain in others for chain in wrong)
        true, shuffled = items["shuffled"][number].candidates
        assert true != shuffled and Counter(true) == Counter(shuffled)
        assert items["same-document"][number].candidates[1] in (events[6:11], events[7:12])


def test_the_model_solves_cloze_where_shared_words_cannot(model, corpus):
    reports = {report.name: report for report in tasks.evaluate_cloze(model, corpus)}
    for kind in "inverse", "multiple-choice", "shuffled":
        assert reports[f"{kind} cloze"].value("shem rank", "accuracy") > 85
    for kind in "inverse", "same-document":
        assert reports[f"{kind} cloze"].value("shem likelihood ratio", "accuracy") > 85
    assert reports["shuffled cloze"].value("shared words", "accuracy") == 50


def test_an_encoder_that_ties_everything_scores_chance(model, corpus, monkeypatch):
    monkeypatch.setattr(cloze, "sentence_vectors", lambda name, texts: np.ones((len(texts), 1)))
    for report in tasks.evaluate_cloze(model, corpus, Sample(limit=10), encoder="owner/flat"):
        assert report.value("flat cosine", "accuracy") == pytest.approx(report.value("chance", "accuracy"))


def test_continuation_likelihoods_are_sums_of_surprise(model, story):
    context, events = story("career", "Al"), story("crime", "Al")
    ((given, alone),) = log_likelihoods(model.runner, [Continuation(context, events)])
    assert -given == pytest.approx(sum(model.surprise(context + events)[6:]), abs=1e-2)
    assert -alone == pytest.approx(sum(model.surprise(events)), abs=1e-2)


def test_both_layers_use_their_latents_and_the_bound_holds(model, corpus):
    (report,) = tasks.evaluate_perplexity(model, corpus)
    for layer in "base layer", "compression layer":
        assert report.value(layer, "shuffled latents") > 1.2 * report.value(layer, "reconstruction")
    exact = report.value("base decoder, frames summed out", "likelihood")
    assert (
        0.999 * exact <= report.value("base decoder, importance-weighted bound", "likelihood") < 1.1 * exact
    )
    assert report.value("base layer", "reconstruction") < exact < report.value("word frequency", "likelihood")
    assert report.value("base layer", "frames inferred") > 95
    assert tasks.evaluate_perplexity(model, corpus) == [report]


def test_fill_beats_verb_frequency(model, corpus):
    report = tasks.evaluate_missing(model, corpus)[0]
    assert (
        report.value("shem fill", "event recall at 1")
        > 70
        > 30
        > report.value("verb frequency", "verb recall at 1")
    )


def test_gaps_beats_position_and_an_untrained_model_does_not(model, corpus):
    vocabulary = model.runner.vocabulary
    untrained = Model(
        build_network("base", Architecture(width=32), vocabulary, shipped_subwords()[1]), vocabulary, {}
    )
    stories = tasks.Sample("train", 300).stories(corpus, 5)
    good, bad = (evaluate_gaps(each, "", stories, tasks.Sample()) for each in (model, untrained))
    assert (
        good.value("shem gaps", "located, inside")
        > 85
        > 45
        > good.value("best fixed position", "located, inside")
    )
    assert good.value("shem gaps", "AUC, inside") > 0.9 > 0.7 > bad.value("shem gaps", "AUC, inside")


def test_bigrams_use_both_sides(corpus):
    bigrams = VerbBigrams(Corpus(corpus))
    assert bigrams.likeliest("retire", "hire", 1) == ["buy"]
    assert bigrams.likeliest("arrest", None, 1) == ["charge"]
    assert bigrams.likeliest("zorble", "arrest", 1) == ["steal"]


def test_the_scenario_protocol_hides_one_of_two_related_events(model, tmp_path):
    related = ["bought", "sang", "slept", "sold", "stole", "ran"], ["sang"] * 6
    path = tmp_path / "cloze.txt"
    lines = (
        " <TUP> ".join(f"{verb} he it _NULL_" for verb in verbs) + " <DIST> a b c d" for verbs in related
    )
    path.write_text("\n".join(lines))
    _, scenario, _ = tasks.evaluate_missing(model, path)
    (item,) = scenario.predictions
    assert item["chain"][item["removed"]]["verb"] in ("buy", "sell")


def test_similarity_beside_its_tricks(model, tmp_path, monkeypatch):
    monkeypatch.setattr(similarity, "sentence_vectors", lambda name, texts: np.ones((len(texts), 1)))
    hard, rated = tmp_path / "hard.txt", tmp_path / "rated.txt"
    hard.write_text("police|arrested|Al|police|arrest|al|police|arrest|Al|Bo|buy|ship")
    rated.write_text("Al|bought|ship|Al|buy|ship|7\nAl|buy|ship|jury|convict|Bo|1")
    (report,) = tasks.evaluate_similarity(model, hard, encoder="flat")
    systems = "shem embed", "fewer shared words", "flat and its object"
    assert [report.value(system, "accuracy") for system in systems] == [100, 0, 50]
    (report,) = tasks.evaluate_similarity(model, rated, encoder=None)
    assert [report.value(system, "spearman") for system in systems[:2]] == pytest.approx([1, -1])


def test_too_few_documents_are_explained(model, make_corpus, tmp_path):
    with pytest.raises(ShemError, match="needs two documents"):
        tasks.evaluate_cloze(model, make_corpus(tmp_path / "corpus", 2))


def test_a_perfect_score_on_few_items_still_has_an_interval():
    perfect, none = (percentage("a", "accuracy", [hit] * 12) for hit in (1, 0))
    assert (perfect.low, perfect.high, none.low, none.high) == pytest.approx((73.5, 100, 0, 26.5), abs=0.05)
