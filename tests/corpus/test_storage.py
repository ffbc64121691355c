import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from shem import Event, ShemError
from shem.corpus.building import build_corpus
from shem.corpus.storage import SPLITS, Corpus, CorpusWriter, from_arrow, split_of, to_arrow, to_table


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


def test_very_long_chains_keep_their_bounds():
    chains = [[Event("go", str(number)) for number in range(length)] for length in (9_999, 0, 10_002, 1)]
    assert [from_arrow(chain.values) for chain in to_arrow(chains)] == chains


def test_datasets_opens_a_corpus(corpus, tmp_path):
    datasets = pytest.importorskip("datasets")
    opened = datasets.load_dataset(str(corpus), cache_dir=str(tmp_path))
    assert {split: len(rows) for split, rows in opened.items()} == Counter(
        split_of(str(n)) for n in range(800)
    )
    assert opened["test"][0]["events"][0]["verb"] == next(Corpus(corpus).documents("test"))[1][0].verb


def test_damage_and_newer_formats_are_refused(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    shard = next((copy / "test").iterdir())
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(ShemError, match="damaged"):
        list(Corpus(copy).documents("test"))
    (copy / "manifest.json").write_text(json.dumps({"format": "shem-corpus", "format_version": 2}))
    with pytest.raises(ShemError, match="newer"):
        Corpus(copy)


def test_a_corpus_inside_its_input_folder_is_not_read_as_input(corpus, tmp_path):
    shutil.copy(corpus.with_suffix(".jsonl"), tmp_path)
    first, again = (build_corpus([tmp_path], tmp_path / "corpus", workers=1) for _ in range(2))
    assert again.events == first.events and again.shards_reused == first.shards
