import json
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import dask.config
import distributed  # noqa: F401 (its defaults must be loaded before a test overrides one)
import pytest

from shem import ShemError
from shem.corpus.building import build_corpus


def test_a_cluster_that_loses_a_worker_gives_the_local_corpus(
    gate, six_shards, write_texts, start, eventually, contents, tmp_path, monkeypatch
):
    source, card = write_texts(*six_shards, "DIE"), tmp_path / "scheduler.json"
    loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    start("dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", card)
    eventually(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]

    def start_worker():
        options = "--nthreads", 2, "--no-nanny", "--local-directory", tmp_path / "dask"
        return start("dask", "worker", address, *loopback, *options)

    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}), pytest.raises(ShemError) as refusal:
        build_corpus([source], tmp_path / "cluster", scheduler=address)
    assert "has no workers" in str(refusal.value)

    workers = {worker.pid: worker for worker in (start_worker(), start_worker())}
    with ThreadPoolExecutor() as background:
        run = background.submit(build_corpus, [source], tmp_path / "cluster", scheduler=address)
        try:
            eventually(lambda: any(gate.iterdir()) or (run.done() and run.result()))
            workers.pop(int(next(gate.iterdir()).readlink().name)).kill()
        finally:
            shutil.rmtree(gate)
        assert run.result().failed == 1
    build_corpus([source], tmp_path / "local")
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")

    monkeypatch.setattr("shem.corpus.building.settings._installed", lambda distribution: "99")
    with pytest.raises(ShemError, match=r"different extractor.*shem is \S+, not 99"):
        build_corpus([source], tmp_path / "newer", scheduler=address)


def test_an_unreachable_scheduler_is_named(write_texts, tmp_path):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ShemError, match=f"Cannot reach a Dask scheduler at {address}"):
            build_corpus([write_texts("Ada sang.")], tmp_path / "corpus", scheduler=address)
    assert [path.name for path in tmp_path.iterdir()] == ["texts.jsonl"]


def test_a_missing_extra_gives_the_install_command(write_texts, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ShemError, match=r"pip install 'shem\[cluster\]'"):
        build_corpus([write_texts("Ada sang.")], tmp_path / "corpus", scheduler="not-dialled")
