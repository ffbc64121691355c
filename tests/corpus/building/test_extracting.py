import json
import signal
from contextlib import closing
from queue import SimpleQueue
from subprocess import PIPE

import pytest

import shem
from shem import Event, ShemError
from shem.corpus.building import build_corpus, extract_documents
from shem.corpus.documents import Document
from shem.corpus.storage import SPLITS, Corpus


def chains(folder):
    return dict(document for split in SPLITS for document in Corpus(folder).documents(split))


@pytest.mark.parser
def test_any_number_of_workers_gives_what_the_library_does(write_texts, contents, tmp_path):
    long = "".join(f"Ada sold {n} ships. Bo left Rome.\n\n{' ' * 9000}" for n in range(50))
    texts = ["The bridge collapsed.", long, "Police arrested the mayor."]
    for workers in 1, 2:
        assert build_corpus([write_texts(*texts)], tmp_path / str(workers), workers).shards > 1
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    for name, events in chains(tmp_path / "2").items():
        assert [e.to_dict() for e in events] == [e.to_dict() for e in shem.extract(texts[int(name)])]


def test_a_bad_document_costs_only_itself_and_is_counted(stand_in, write_texts, tmp_path, caplog):
    long = f"Cy swam. {'la ' * 40_000} RAISE"
    source = write_texts("DIE", "Ada sang.", " ", "Table 1", "Москва стоит на реке", long, "Bo left.")
    source.write_text(source.read_text() + "nonsense\n")
    summary = build_corpus([source], tmp_path / "corpus")
    assert chains(tmp_path / "corpus") == {"1": [Event("sang", "Ada")], "6": [Event("left", "Bo")]}
    assert (summary.documents, summary.events, summary.failed, summary.broken) == (7, 2, 2, 1)
    assert (summary.empty, summary.no_text, summary.no_event, summary.other_script) == (3, 1, 1, 1)
    for report in "0 failed: the worker process died", "5 failed: RuntimeError: a bad sentence", "line 8":
        assert report in caplog.text


def test_a_cause_that_hits_everything_stops_the_run(stand_in, write_texts, tmp_path, monkeypatch):
    monkeypatch.setenv("SHEM_TEST_BROKEN", "Install the pipeline.")
    with pytest.raises(ShemError, match="Install the pipeline"):
        build_corpus([write_texts("Ada sang.", "Bo left.")], tmp_path / "corpus")
    assert [path.name for path in tmp_path.iterdir()] == ["texts.jsonl"]


def test_a_run_without_events_fails_with_the_cause_and_leaves_nothing(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": ""}\nnonsense')
    with pytest.raises(ShemError, match=r"had no text, 1 records could not be read.*a\.jsonl, line 2"):
        build_corpus([tmp_path / "a.jsonl"], tmp_path / "corpus")
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_an_event_that_cannot_be_stored_fails_alone():
    events = [Event("go", span=(0, 2**40))], [Event("go")]
    bad, good = extract_documents(Document(n, events=chain) for n, chain in enumerate(events))
    assert bad.error and (good.id, good.events, good.error) == (1, [Event("go")], None)


def test_a_stream_answers_each_document_before_the_next_arrives(stand_in):
    arriving = SimpleQueue()
    with closing(extract_documents(iter(arriving.get, None))) as stream:
        for number, (text, events) in enumerate([("Ada sang.", 1), ("RAISE", 0), ("", 0), ("Bo left.", 1)]):
            arriving.put(Document(number, text))
            row = next(stream)
            assert (row.id, row.text, len(row.events)) == (number, text, events)
            assert bool(row.error) == (text == "RAISE")
        arriving.put(None)
        assert next(stream, None) is None


def test_a_stream_that_is_waiting_for_input_can_be_interrupted(start):
    run = start("shem", "extract", "-", stdin=PIPE, stdout=PIPE, stderr=PIPE)
    print(json.dumps({"id": 1, "text": ""}), "\n" * 200_000, file=run.stdin, flush=True)
    assert json.loads(run.stdout.readline()) == {"id": 1, "events": []}
    run.send_signal(signal.SIGINT)
    assert (run.wait(), run.stderr.read().strip()) == (130, "")
