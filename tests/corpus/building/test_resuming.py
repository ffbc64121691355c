import errno
import shutil
import signal
from contextlib import suppress
from subprocess import PIPE

import psutil
import pyarrow as pa
import pytest

from shem import ShemError
from shem.corpus.building import build_corpus
from shem.corpus.storage import SPLITS, Corpus


def stored(tmp_path):
    return sorted(tmp_path.glob(".corpus.extracting/shards/[0-9]*.arrow"))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def interrupt(summary):
    raise KeyboardInterrupt


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(how, gate, six_shards, write_texts, start, eventually, contents, tmp_path):
    source, corpus = write_texts(*six_shards), tmp_path / "corpus"
    with source.open() as piped:
        run = start("shem", "extract", "-", "-o", corpus, "--workers", 2, stdin=piped, stderr=PIPE)
    eventually(lambda: len(stored(tmp_path)) == 5 and any(gate.iterdir()))
    with pytest.raises(ShemError, match="Another run"):
        build_corpus([source], corpus)
    workers = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(how)
    assert ("same command resumes" in run.communicate()[1]) == (how == signal.SIGINT)
    eventually(lambda: workers and all(map(has_ended, workers)))
    assert not corpus.exists()

    shutil.rmtree(gate)
    stored(tmp_path)[0].write_bytes(b"cut short")
    summary = build_corpus([source], corpus, workers=1)
    assert (summary.shards, summary.shards_reused, summary.events) == (6, 4, 36)
    build_corpus([source], tmp_path / "whole", workers=1)
    assert contents(corpus) == contents(tmp_path / "whole")
    assert {path.name for path in tmp_path.iterdir()} == {"corpus", "whole", source.name}


@pytest.mark.parametrize("changed", ["input", "lexicon"])
def test_changes_are_noticed_and_never_mixed_in(changed, stand_in, write_texts, tmp_path, caplog):
    corpus = tmp_path / "corpus"
    with pytest.raises(KeyboardInterrupt):
        build_corpus([write_texts("Ada sang.")], corpus, on_progress=interrupt)
    subject, lexicon = ("Bo", None) if changed == "input" else ("Ada", {"sang": "Music"})
    assert build_corpus([write_texts(f"{subject} sang.")], corpus, lexicon=lexicon).shards_reused == 0
    ((_, (event,)),) = (document for split in SPLITS for document in Corpus(corpus).documents(split))
    assert (event.subject, event.frame) == (subject, lexicon and "Music")
    assert "changed since" in caplog.text


def test_a_finished_corpus_is_accepted_only_for_the_same_command(corpus, write_texts, contents):
    source, before = corpus.with_suffix(".jsonl"), contents(corpus)
    summary = build_corpus([source], corpus)
    assert (summary.documents, summary.shards_reused) == (800, summary.shards)
    with pytest.raises(ShemError, match="different input"):
        build_corpus([write_texts("Ada sang.")], corpus)
    with pytest.raises(ShemError, match="other settings"):
        build_corpus([source], corpus, lexicon={"sing": "Music"})
    assert contents(corpus) == before


def test_a_mistaken_command_keeps_finished_shards(corpus, write_texts, tmp_path):
    source = corpus.with_suffix(".jsonl")
    with pytest.raises(KeyboardInterrupt):
        build_corpus([source], tmp_path / "corpus", on_progress=interrupt)
    finished = stored(tmp_path)
    for mistake in tmp_path / "absent", write_texts(""):
        with pytest.raises(ShemError):
            build_corpus([mistake], tmp_path / "corpus")
    assert build_corpus([source], tmp_path / "corpus").shards_reused == len(finished) > 0


@pytest.mark.parametrize("name", ["corpus", ".corpus.extracting"])
def test_a_folder_that_is_not_its_own_is_left_alone(name, corpus, contents, tmp_path):
    (tmp_path / name).mkdir()
    (tmp_path / name / "manifest.json").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ShemError, match=r"already exists|in the way"):
        build_corpus([corpus.with_suffix(".jsonl")], tmp_path / "corpus")
    assert contents(tmp_path) == before


def test_a_full_disk_stops_the_run(corpus, tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pa.ipc, "new_file", full)
    with pytest.raises(OSError, match="No space"):
        build_corpus([corpus.with_suffix(".jsonl")], tmp_path / "corpus")
    assert not any(tmp_path.iterdir())
