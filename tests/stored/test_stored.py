import json
from pathlib import Path

import numpy as np
import pytest

import shem
from shem import cognition
from shem.corpus import storage as corpora
from shem.model import storage as models

HERE = Path(__file__).parent


def stored(kind):
    return sorted(path.stem for path in HERE.glob(f"{kind}-*.json"))


def recorded(name):
    return json.loads((HERE / f"{name}.json").read_bytes())


def test_every_format_version_is_kept():
    for kind, module in {"corpus": corpora, "model": models, "cognitive": cognition.base}.items():
        assert {int(name.split("-")[1]) for name in stored(kind)} == set(range(1, module.FORMAT_VERSION + 1))


@pytest.mark.parametrize("name", stored("corpus"))
def test_a_corpus_opens_whole(name):
    splits = {split: dict(corpora.Corpus(HERE / name).documents(split)) for split in corpora.SPLITS}
    sizes = {split: [len(own), sum(map(len, own.values()))] for split, own in splits.items()}
    events = [event.to_dict() for own in splits.values() for event in own.get("Zoë", [])]
    assert json.loads(json.dumps({"sizes": sizes, "Zoë": events})) == recorded(name)


@pytest.mark.parametrize("name", stored("model"))
def test_a_model_gives_the_answers_that_it_gave(name, story):
    model, events = shem.load(HERE / name), story("crime", "Zofia")
    answers = {
        "rank": lambda: model.rank(events[:1], [events[1:3], events[4:]]),
        "embed": lambda: model.embed(events[:1])[0][:4],
        "surprise": lambda: model.surprise(events),
        "gaps": lambda: model.gaps(events),
    }
    for method, expected in recorded(name).items():
        assert answers[method]() == pytest.approx(expected, abs=2e-3)


def test_a_model_of_format_1_has_no_gaps_and_can_be_fine_tuned(story, tmp_path):
    old, events = HERE / "model-1-base", story("crime", "Zofia")
    with pytest.raises(shem.ShemError, match="without finding gaps"):
        shem.load(old).gaps(events)
    shem.train(HERE / "corpus-1", tmp_path / "tuned", start_from=old, max_steps=1, progress=False)
    assert shem.load(tmp_path / "tuned").fill(events[:1] + events[2:], at=1)[0].event.verb == "arrest"


@pytest.mark.parametrize("name", stored("cognitive"))
def test_a_cognitive_model_gives_the_errors_that_it_gave(name):
    model = getattr(cognition, name.split("-")[2]).load(HERE / name)
    errors = model.run(np.sin(np.arange(60).reshape(15, 4)) ** 2).errors
    assert errors[:5] == pytest.approx(recorded(name)["errors"], abs=1e-3)
