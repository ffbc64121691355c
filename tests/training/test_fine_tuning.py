import json
from dataclasses import replace

import numpy as np
import pytest

import shem
from shem import Event, ShemError
from shem.corpus.building import build_corpus
from shem.corpus.storage import Corpus, CorpusWriter, to_table

QUICK = {"batch_size": 16, "learning_rate": 5e-3, "warmup_steps": 1, "progress": False}


def ward_round(name, frames):
    steps = [
        ("triage", "nurse"),
        ("intubate", "surgeon"),
        ("sedate", "anaesthetist"),
        ("discharge", "clinic"),
    ]
    return [Event(verb, who, name, frame=f"Ward_{verb}" if frames else None) for verb, who in steps]


@pytest.fixture
def ward(tmp_path):
    def write(frames):
        rows = ({"id": n, "events": [e.to_dict() for e in ward_round(f"Pat{n}", frames)]} for n in range(80))
        (tmp_path / "ward.jsonl").write_text("\n".join(map(json.dumps, rows)))
        build_corpus([tmp_path / "ward.jsonl"], tmp_path / "ward", workers=1)
        return tmp_path / "ward"

    return write


@pytest.mark.parametrize("frames", [True, False])
def test_new_words_and_frames_are_learned(model, model_folder, ward, tmp_path, frames):
    shem.train(ward(frames), tmp_path / "tuned", start_from=model_folder, max_steps=60, **QUICK)
    tuned, events = shem.load(tmp_path / "tuned"), ward_round("Zofia", frames)
    assert "intubate" not in model.vocabulary.words[0]
    best = tuned.fill([events[0], *events[2:]], at=1)[0].event
    assert (best.verb, best.subject, best.object) == ("intubate", "surgeon", "Zofia")
    assert (best.frame == "Ward_intubate") == frames


def test_frames_survive_a_corpus_without_them(model, model_folder, corpus, story, tmp_path):
    writer = CorpusWriter(tmp_path / "bare")
    names, chains = zip(*Corpus(corpus).documents("test"), strict=True)
    writer.add("train", to_table(names, [[replace(e, frame=None) for e in events] for events in chains]))
    writer.finish()
    shem.train(tmp_path / "bare", tmp_path / "tuned", start_from=model_folder, max_steps=100, **QUICK)
    events = story("crime", "Zofia") + story("voyage", "Zofia")
    assert shem.load(tmp_path / "tuned").frames(events).events == model.frames(events).events


def test_the_shipped_model_is_the_start_and_keeps_its_encoder(ward, story, tmp_path):
    shem.train(
        ward(False), tmp_path / "tuned", start_from="shipped", max_steps=1, batch_size=4, progress=False
    )
    tuned, shipped, events = shem.load(tmp_path / "tuned"), shem.load(), story("crime", "Zofia")
    assert tuned.frames(events).events == shipped.frames(events).events
    assert np.allclose(tuned.gaps(events), shipped.gaps(events), atol=0.1)
    assert np.allclose(tuned.embed(events), shipped.embed(events), atol=1e-4)


def test_the_start_is_never_changed_or_swapped(model_folder, corpus, tmp_path):
    with pytest.raises(ShemError, match="network comes from the model"):
        shem.train(corpus, tmp_path / "tuned", start_from=model_folder, network={"width": 64})
    with pytest.raises(ShemError, match="is the model to start from"):
        shem.train(corpus, model_folder, start_from=model_folder)
    shem.train(corpus, tmp_path / "tuned", start_from=model_folder, max_steps=1, **QUICK)
    with pytest.raises(ShemError, match="started from another model"):
        shem.train(corpus, tmp_path / "tuned", start_from="shipped", **QUICK)
