import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from shem import Event, ShemError
from shem.corpus import building
from shem.corpus.building import build_corpus
from shem.corpus.storage import SPLITS, Corpus, CorpusWriter, split_of, to_table


def test_splits_are_fixed_and_in_proportion():
    shares = Counter(split_of(str(number)) for number in range(20_000))
    assert [round(shares[split] / 200) for split in SPLITS] == [90, 5, 5]


def test_the_sample_corpus_opens_and_its_documents_are_in_their_splits():
    sample = Corpus(Path(__file__).parents[2] / "examples" / "wikipedia")
    for split in "validation", "test":
        assert {split_of(name) for name, _ in sample.documents(split)} == {split}


def test_saved_equals_loaded_across_shards(tmp_path):
    chain = [Event("go", "Zoë", "Rome", "to", "Motion", True, span=(3, 9), sentence=2), Event("rain", "it")]
    writer = CorpusWriter(tmp_path, events_per_shard=2)
    for name in "abc":
        writer.add("train", to_table([name], [chain]))
    writer.finish()
    documents = list(Corpus(tmp_path).documents("train"))
    assert documents == [(name, chain) for name in "abc"]
    assert [event.to_dict() for event in documents[0][1]] == [event.to_dict() for event in chain]
    assert not (tmp_path / "test").exists()


def test_datasets_opens_a_corpus(corpus, tmp_path):
    datasets = pytest.importorskip("datasets")
    opened = datasets.load_dataset(str(corpus), cache_dir=str(tmp_path))
    assert {split: len(rows) for split, rows in opened.items()} == Counter(
        split_of(str(n)) for n in range(800)
    )
    assert opened["test"][0]["events"][0]["verb"] == next(Corpus(corpus).documents("test"))[1][0].verb


def test_any_number_of_workers_gives_the_same_corpus(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_CHARACTERS_PER_TASK", 50_000)
    for workers in 1, 2:
        build_corpus([corpus.with_suffix(".jsonl")], tmp_path / str(workers), workers)
    assert Corpus(tmp_path / "1").fingerprint == Corpus(tmp_path / "2").fingerprint


def test_a_folder_in_use_is_left_alone(corpus, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ShemError, match="already exists"):
        build_corpus([corpus.with_suffix(".jsonl")], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_run_without_events_fails_and_leaves_nothing(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": ""}\nnonsense')
    with pytest.raises(ShemError, match="1 records could not be read"):
        build_corpus([tmp_path / "a.jsonl"], tmp_path / "corpus")
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_damage_and_newer_formats_are_refused(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    shard = next((copy / "test").iterdir())
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(ShemError, match="damaged"):
        list(Corpus(copy).documents("test"))
    (copy / "manifest.json").write_text(json.dumps({"format": "shem-corpus", "format_version": 2}))
    with pytest.raises(ShemError, match="newer"):
        Corpus(copy)
