"""Real processes around an extractor that can be told to wait, fail or die."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

STAND_IN = Path(__file__).parent / "stand_in"


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(STAND_IN)
    monkeypatch.setenv("PYTHONPATH", str(STAND_IN), prepend=os.pathsep)
    monkeypatch.setenv("SHEM_TEST_GATE", str(tmp_path / "gate"))


@pytest.fixture
def gate(stand_in, tmp_path):
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


@pytest.fixture
def write_texts(tmp_path):
    def write(*texts):
        rows = (json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts))
        (tmp_path / "texts.jsonl").write_text("".join(rows))
        return tmp_path / "texts.jsonl"

    return write


@pytest.fixture
def six_shards():
    """Three texts fill a shard. The fourth shard waits at the gate."""
    return [f"{'HOLD' if n == 10 else 'Ada'} sang{n} {'la' * 35_000}. Bo left." for n in range(18)]


@pytest.fixture
def start():
    """Run a module as a process, which ends with the test."""
    with ExitStack() as started:

        def run(*arguments, **options):
            command = [sys.executable, "-m", *map(str, arguments)]
            process = started.enter_context(subprocess.Popen(command, text=True, **options))
            started.callback(process.kill)
            return process

        yield run


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture
def contents():
    return lambda folder: {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
