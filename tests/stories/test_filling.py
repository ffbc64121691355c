import json

import pytest

import shem
from shem import BLANK, Event, ShemError
from shem.stories import models
from shem.stories.filler import chosen_positions

TEXT = "Zofia stole the jewels. [?] The state charged Zofia."


@pytest.mark.parametrize(
    ("probabilities", "threshold", "positions"),
    [
        ([0.3, 0.1, 0.2, 0.3], None, [2]),
        ([0.4, 0.1, 0.2, 0.5], None, [0, 2, 3]),
        ([0.3, 0.1], None, [1]),
        ([0.3, 0.1, 0.2, 0.3], 0.3, [0, 3]),
        ([0.3, 0.1, 0.2, 0.3], 0.9, []),
        ([0.3, 0.1], 0, [0, 1]),
    ],
)
def test_which_places_are_filled(probabilities, threshold, positions):
    assert chosen_positions(probabilities, threshold) == positions


def test_found_gaps_are_the_models(model, story):
    events = story("crime", "Zofia") + story("voyage", "Zofia")
    (gaps,) = shem.fill_texts([events], model, k=2, threshold=0)["gaps"]
    assert [gap["probability"] for gap in gaps] == pytest.approx(model.gaps(events))
    for at, gap in enumerate(gaps):
        assert (gap["position"], gap["offset"]) == (at, None)
        assert [Event.from_dict(c["event"]) for c in gap["candidates"]] == [
            c.event for c in model.fill(events, at, k=2)
        ]


def test_marks_in_a_row_follow_one_another(model, story):
    first, _, _, *rest = story("crime", "Zofia")
    (gaps,) = shem.fill_texts([[first, Event(BLANK), Event(BLANK), *rest]], model, threshold=1)["gaps"]
    assert [(gap["position"], gap["probability"]) for gap in gaps] == [(1, 1), (1, 1)]
    one, two = (Event.from_dict(gap["candidates"][0]["event"]) for gap in gaps)
    assert one == model.fill([first, *rest], 1)[0].event
    assert two == model.fill([first, one, *rest], 2)[0].event


def test_a_failure_costs_only_its_row(model, monkeypatch):
    def gaps_many(chains):
        chains = list(chains)
        if any(chain[0].subject == "Bo" for chain in chains):
            raise RuntimeError("unlucky")
        return type(model).gaps_many(model, chains)

    monkeypatch.setattr(model, "gaps_many", gaps_many)
    columns = shem.fill_texts([[{"verb": "stole", "subject": name}] for name in ("Al", "Bo")] + [7], model)
    assert [len(gaps) for gaps in columns["gaps"]] == [1, 0, 0]
    assert columns["events"][0][0]["frame"] == "Theft"
    assert columns["error"][0] is None and "unlucky" in columns["error"][1] and "int" in columns["error"][2]


@pytest.mark.parametrize("mistake", [{"k": 0}, {"threshold": 40}, {"frame": "Thef"}, {"texts": TEXT}])
def test_a_bad_setting_is_no_rows_fault(model, mistake):
    with pytest.raises(ShemError):
        shem.fill_texts(**{"texts": [], "model": model} | mistake)


def test_the_default_model_is_loaded_once(model, monkeypatch, request):
    asked = []
    monkeypatch.setattr("shem.model.load", lambda source: asked.append(source) or model)
    models._load.cache_clear()
    request.addfinalizer(models._load.cache_clear)
    assert shem.fill_texts([]) == shem.fill_texts([]) == {"events": [], "gaps": [], "error": []}
    assert asked == [None]


@pytest.mark.parser
@pytest.mark.parametrize("processes", [None, 2])
def test_datasets_map_when_the_first_batches_are_empty(model_folder, processes):
    from datasets import Dataset

    texts = [None, None, "", "The sky is blue. [?]", "Al left.", TEXT]
    expected = shem.fill_texts(texts, model_folder, k=1)
    assert json.loads(json.dumps(expected)) == expected
    assert expected["events"][:4] == expected["gaps"][:4] == [[]] * 4
    mapped = Dataset.from_dict({"text": texts}).map(
        shem.fill_texts,
        input_columns="text",
        fn_kwargs={"model": model_folder, "k": 1},
        batched=True,
        batch_size=2,
        writer_batch_size=2,
        num_proc=processes,
    )
    assert mapped.features["error"].dtype == "string" and list(mapped["events"]) == expected["events"]
    (gap,) = mapped[-1]["gaps"]
    assert (gap["offset"], gap["candidates"][0]["phrase"]) == (TEXT.index(BLANK), "police arrested Zofia")


def test_a_misspelt_keyword_gets_the_nearest(model):
    with pytest.raises(shem.ShemError, match="mean 'threshold'"):
        shem.fill_texts([], model, treshold=0.3)
    with pytest.raises(shem.ShemError, match="mean 'granularity'"):
        shem.segment("", granularty="fine")
