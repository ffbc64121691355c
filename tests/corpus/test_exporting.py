import csv
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shem import BLANK, Event, ShemError
from shem.corpus.documents import read_documents
from shem.corpus.exporting import export_corpus
from shem.corpus.storage import CorpusWriter, to_table

WORD, SPAN = st.none() | st.text(max_size=4), st.none() | st.tuples(st.just(0), st.integers(0, 9))
CHAINS = [
    [Event("give up", "Zoë O'Neil", frame="Own_frame", negated=True, span=(0, 9), sentence=0)],
    [
        Event("found", 'Al "Bo", Jr', "=1+1", None, "Intentionally_create"),
        Event("like", "@al", "'-5", negated=True),
    ],
    [Event("go", BLANK, "New York", "to", "Motion"), Event("zorble", "+1")],
]


def store(folder, splits):
    writer = CorpusWriter(folder)
    for split in splits:
        writer.add(split, to_table(["=a", "b", "b"], CHAINS))
    writer.finish()
    return folder


@pytest.mark.parametrize("splits", [["train", "validation", "test"], ["train"], ["test"]])
@pytest.mark.parametrize("file_format", ["jsonl", "csv", "tup"])
def test_an_export_reads_back_as_the_corpus(tmp_path, file_format, splits):
    corpus = store(tmp_path / "corpus", splits)
    assert export_corpus(corpus, tmp_path / "out", file_format)["events"] == 5 * len(splits)
    stored, again = (
        sorted(read_documents([path]), key=lambda d: d.split) for path in (corpus, tmp_path / "out")
    )
    assert [(d.split, d.events) for d in again] == [(s, chain) for s in sorted(splits) for chain in CHAINS]
    if file_format != "tup":
        assert again == stored
        assert (again[0].events[0].span, again[0].events[0].sentence) == ((0, 9), 0)


def test_no_cell_is_a_formula(tmp_path):
    export_corpus(store(tmp_path / "corpus", ["train"]), tmp_path / "out", "csv")
    with (tmp_path / "out/train.csv").open(encoding="utf-8") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]


def test_an_export_is_whole_or_absent_and_overwrites_nothing(tmp_path):
    corpus = store(tmp_path / "corpus", ["train", "test"])
    with pytest.raises(ShemError, match="already exists"):
        export_corpus(corpus, corpus)
    next(corpus.glob("test/*")).write_bytes(b"")
    with pytest.raises(ShemError, match="damaged"):
        export_corpus(corpus, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [corpus]


def test_inspect_counts_and_shows_chains_without_torch(tmp_path):
    corpus = store(tmp_path / "corpus", ["train", "test"])
    command = [sys.executable, "-X", "importtime", "-m", "shem", "inspect", corpus]
    ran = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    found = json.loads(ran.stdout)
    assert [counts["events"] for counts in found["splits"].values()] == [5, 0, 5]
    assert (found["total"]["frame_coverage"], found["frames"]["Motion"], found["verbs"]["go"]) == (0.6, 2, 2)
    assert found["samples"][0]["phrases"] == ["Zoë O'Neil did not give up"]
    assert not {line.split("|")[-1].strip() for line in ran.stderr.splitlines()} & {"torch", "spacy"}
    assert b"60.0%" in subprocess.run(command, capture_output=True, check=True).stdout


@given(st.lists(st.lists(st.builds(Event, st.just("go"), WORD, WORD, span=SPAN), max_size=3), max_size=4))
def test_json_lines_are_what_json_would_write(tmp_path_factory, chains):
    writer = CorpusWriter(folder := tmp_path_factory.mktemp("corpus"))
    writer.add("train", to_table(['"é'] * len(chains), chains))
    writer.finish()
    export_corpus(folder, folder / "out")
    rows = ({"id": '"é', "events": [event.to_dict() for event in events]} for events in chains)
    written = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    assert (folder / "out/train.jsonl").read_bytes() == written.encode()
