import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import shem
from shem import Event
from shem.corpus.documents import Reading, read_documents
from shem.corpus.inputs import event_rows
from shem.embedding import blocks

STORIES = {
    "a": [Event("arrest", "police", "thief"), Event("jail", "judge", "him")],
    "empty": [],
    "b": [Event("bake", "she", "bread"), Event("arrest", "Police", "thief"), Event("eat", "they", "it")],
}
EVENTS = [event for events in STORIES.values() for event in events]


@pytest.fixture(scope="module")
def shipped():
    return shem.load()


@pytest.fixture
def stories(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_EVENTS_AT_ONCE", 2)
    rows = ({"id": name, "events": [event.to_dict() for event in events]} for name, events in STORIES.items())
    (tmp_path / "stories.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "stories.jsonl"


def test_files_hold_what_embed_gives(stories, shipped, tmp_path):
    assert shem.embed_to_file(stories, tmp_path / "v.npy") == {"vectors": 5, "empty": 1, "broken": 0}
    assert np.allclose(np.load(tmp_path / "v.npy"), shipped.embed(EVENTS), atol=1e-5)
    shem.embed_to_file([stories], tmp_path / "v.parquet")
    table = pq.read_table(tmp_path / "v.parquet").to_pydict()
    assert (table["id"], table["position"]) == (["a", "a", "empty", "b", "b", "b"], [0, 1, None, 0, 1, 2])
    assert table["embedding"].pop(2) is None
    assert np.allclose(table["embedding"], shipped.embed(EVENTS), atol=1e-5)


def test_a_chain_without_events_keeps_its_row(stories, shipped, tmp_path):
    shem.embed_to_file(stories, tmp_path / "v.npy", chains=True)
    rows = np.load(tmp_path / "v.npy")
    assert not rows[1].any() and np.allclose(rows[2], shipped.embed_chain(STORIES["b"]), atol=1e-5)


def test_a_broken_record_never_shifts_rows_in_silence(stories, tmp_path):
    stories.write_text("{oops\n" + stories.read_text())
    with pytest.raises(shem.ShemError, match="line 1"):
        shem.embed_to_file(stories, tmp_path / "v.npy")
    assert list(tmp_path.iterdir()) == [stories]
    assert shem.embed_to_file(stories, tmp_path / "v.parquet")["broken"] == 1
    assert "line 1" in pq.read_table(tmp_path / "v.parquet")["error"][0].as_py()


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        ("verb,subject\ngo,he\n", "in.txt", r"ends in \.npy or \.parquet"),
        ("verb,subject\ngo,he\n", "taken.npy", "already exists"),
        ("man|passed|exam\nshe|ate|bread\n", "v.parquet", "looks like a list"),
        ("man passed exam\ndog bites man", "v.npy", "looks like a list"),
        ("", "v.npy", "no events"),
    ],
)
def test_refusals(tmp_path, content, output, message):
    (tmp_path / "in.txt").write_text(content)
    (tmp_path / "taken.npy").write_text("mine")
    with pytest.raises(shem.ShemError, match=message):
        shem.embed_to_file(tmp_path / "in.txt", tmp_path / output)
    assert (tmp_path / "taken.npy").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


def test_a_table_without_ids_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(event_rows, "_EVENTS_A_PART", 3)
    monkeypatch.setattr(event_rows, "MAX_CHAIN", 5)
    (tmp_path / "t.csv").write_text("subject,verb,object\n" + "".join(f"he,won,race {n}\n" for n in range(8)))
    assert [len(part.events) for part in read_documents([tmp_path / "t.csv"], Reading(in_parts=True))] == [
        3,
        3,
        2,
    ]
    shem.embed_to_file(tmp_path / "t.csv", tmp_path / "v.parquet")
    assert pq.read_table(tmp_path / "v.parquet")["position"].to_pylist() == list(range(8))


def test_search_gives_each_phrase_once_and_the_same_from_stored_vectors(stories, tmp_path):
    found = shem.similar("officers|caught|robber", stories, k=3)
    assert found[0][1:] == ("police arrested thief", "a", 0)
    assert len({match.phrase.lower() for match in found}) == 3 and found == sorted(found, reverse=True)
    shem.embed_to_file(stories, tmp_path / "v.parquet")
    stored = shem.similar(Event("catch", "officers", "robber"), tmp_path / "v.parquet", k=3)
    assert [match[1:] for match in stored] == [match[1:] for match in found]


def test_a_story_finds_chains(stories):
    found = shem.similar([Event("cook", "woman", "loaf"), Event("devour", "people", "it")], stories)
    assert [(match.id, match.position) for match in found] == [("b", None), ("a", None)]


def test_another_models_vectors_are_refused(stories, model, tmp_path):
    shem.embed_to_file(stories, tmp_path / "v.parquet", model)
    with pytest.raises(shem.ShemError, match="Another model"):
        shem.similar(EVENTS[0], tmp_path / "v.parquet")


def test_rows_keep_their_places_around_a_broken_one_and_marks_are_no_events(tmp_path):
    (tmp_path / "t.csv").write_text("subject,verb,object\nhe,won,race\na,,b\nshe,lost,it\n,[?],\n")
    shem.embed_to_file(tmp_path.glob("*.csv"), tmp_path / "v.parquet")
    table = pq.read_table(tmp_path / "v.parquet").to_pydict()
    assert (table["position"], table["phrase"]) == ([0, None, 2], ["he won race", None, "she lost it"])


def test_a_model_that_trains_further_is_loaded_again(stories, train_tiny, tmp_path):
    for steps in 1, 9:
        train_tiny(tmp_path / "model", max_steps=steps)
        shem.embed_to_file(stories, tmp_path / f"{steps}.npy", str(tmp_path / "model"))
    assert not np.allclose(np.load(tmp_path / "1.npy"), np.load(tmp_path / "9.npy"), atol=1e-3)
