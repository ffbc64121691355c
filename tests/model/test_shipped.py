"""The model in the package. Tests run with the hub switched off."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import frames
import shem
from shem import Event
from shem.tasks import evaluate_similarity

ROOT = Path(__file__).parents[2]
CAREER = [Event("bear", None, "Zofia"), Event("study", "Zofia", "law"), Event("elect", None, "Zofia")]


@pytest.fixture(scope="module")
def shipped():
    return shem.load()


def cosine(model, first, second):
    return float(np.dot(*model.embed([first, second])))


def test_fills_suit_the_story(shipped):
    career = [event for event, _ in shipped.fill(CAREER, at=1, k=10)]
    assert {"attend", "graduate", "educate"} & {event.verb for event in career}
    assert all("Zofia" in (event.subject, event.object) for event in career[:3])
    chores = shipped.fill([Event("wash", "I", "plate"), Event("put away", "I", "it")], at=1, k=10)
    assert {"dry", "rinse"} & {event.verb for event, _ in chores}


def test_no_fill_is_a_stub_or_has_one_person_twice(shipped):
    talk = [Event("meet", "we", "friends"), Event("explain", "I"), Event("agree", "they")]
    phrases = {shem.phrase(event) for event, _ in shipped.fill(talk, at=2, k=300)}
    assert len(phrases) == 300
    assert not phrases & {"I said", "they said", "I wanted", "I told us", "we asked me", "I was explained"}


def test_the_shipped_data_stays_under_30_megabytes():
    places = [*ROOT.glob("shem/**/data"), ROOT / "frames" / "data", ROOT / "examples"]
    assert sum(path.stat().st_size for place in places for path in place.rglob("*")) < 30e6


def test_spelling_barely_moves_an_embedding_and_meaning_does(shipped):
    event = Event("chase", "dog", "cat")
    assert cosine(shipped, event, Event("CHASES", "The Dog", "a cat")) == pytest.approx(1, abs=1e-5)
    assert cosine(shipped, event, Event("chase", "dogs", "cats")) > 0.9
    paraphrase = cosine(shipped, event, Event("pursue", "hound", "kitten"))
    assert cosine(shipped, event, Event("chase", "dog", "cat", negated=True)) < paraphrase
    assert cosine(shipped, event, Event("chase", "cat", "dog")) < 0.95
    assert cosine(shipped, Event("hire", "Zofia", "Tom"), Event("hire", "Tom", "Zofia")) < 0.8
    assert cosine(shipped, Event("arrest", "police", "thief"), Event("arrest", "thief", "police")) < 0.9


@pytest.mark.parametrize("name", ["object", "subject", "verb", "roles"])
def test_paraphrases_are_nearer_than_near_misses(shipped, name):
    data = ROOT / "scripts" / "benchmarks" / "similarity" / "development" / f"{name}.txt"
    assert evaluate_similarity(shipped, data, encoder=None)[0].value("shem embed", "accuracy") > 55


def test_batched_embeddings_equal_single_ones(shipped):
    events = [
        *CAREER,
        Event("rain"),
        Event("说"),
        Event("\x07"),
        Event("read", "she", "long book " * 40),
    ] * 90
    rows = shipped.embed(events)
    assert rows.dtype == np.float32 and np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert np.allclose(rows[-7:], [shipped.embed([event])[0] for event in events[-7:]], atol=1e-5)
    assert shipped.embed([]).shape == shipped.embed_chain_many([]).shape == (0, rows.shape[1])


def test_a_chain_is_nearest_to_its_retelling(shipped, story):
    retold = [
        Event("rob", "thief", "shop"),
        Event("detain", "officers", "him"),
        Event("imprison", "court", "him"),
    ]
    scripts = ["illness", "crime", "career", "voyage"]
    rows = shipped.embed_chain_many([story(script, "Al") * 50 for script in scripts])
    assert scripts[(rows @ shipped.embed_chain(retold)).argmax()] == "crime"
    assert np.allclose(rows[3], shipped.embed_chain(story("voyage", "Al")), atol=1e-5)


def test_sentence_transformers_alone_gives_the_same_vectors(shipped, tmp_path):
    events = [*CAREER, Event("give up", "Zoë", "it", negated=True), Event("read", "she", "long book " * 40)]
    shipped.export_encoder(tmp_path / "encoder")
    program = (
        "import json, sys; sys.modules['shem'] = None; from sentence_transformers import SentenceTransformer;"
        "print(json.dumps(SentenceTransformer(sys.argv[1]).encode(sys.argv[2:]).tolist()))"
    )
    command = [sys.executable, "-c", program, tmp_path / "encoder", *map(shem.phrase, events)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    assert np.allclose(json.loads(printed), shipped.embed(events), atol=1e-5)
    with pytest.raises(shem.ShemError, match="already exists"):
        shipped.export_encoder(tmp_path / "encoder")


def test_a_given_verb_brings_its_preposition_negation_and_voice(shipped):
    def fills(**options):
        return [event for event, _ in shipped.fill(CAREER, at=2, **options)]

    assert {(event.verb, event.modifier) for event in fills(verb="withdrew from")} == {("withdraw", "from")}
    assert {event.negated for event in fills(verb="did not win")} == {True}
    assert {event.subject for event in fills(verb="was hired by", object="firm")} == {"firm"}
    assert fills(verb="eat", frame="Ingestion") and not fills(verb="eat", frame="Cure")
    with pytest.raises(shem.ShemError, match="part of a verb"):
        fills(modifier="up")


def test_complete_keeps_a_given_frame(shipped):
    blanks = [Event(shem.BLANK, "firm", "her", frame="Hiring"), Event("win", "she", shem.BLANK, frame="Mine")]
    verbs, objects = shipped.complete([*CAREER, *blanks])[-2:]
    assert "Hiring" in frames.frames_of(verbs[0].event.verb)
    assert {event.frame for event, _ in verbs + objects} == {"Hiring", "Mine"}


def test_a_model_can_be_sent_to_another_process(shipped):
    fills, copy = shipped.fill(CAREER, at=1), pickle.loads(pickle.dumps(shipped))
    assert copy.fill(CAREER, at=1) == fills and np.array_equal(copy.embed(CAREER), shipped.embed(CAREER))
