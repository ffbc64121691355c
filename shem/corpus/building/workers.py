"""Extracts shards in child processes, so that no document can end more than its own extraction.

These are plain subprocesses: a multiprocessing pool cannot tell which task killed it, outlives a
parent that is killed, and cannot be started inside a Dask worker.
"""

import os
import pickle
import platform
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from subprocess import PIPE, Popen
from threading import Lock
from typing import IO, Any

import pyarrow as pa

from shem.corpus.building.outcomes import extract_shard, failed
from shem.corpus.building.settings import Settings
from shem.corpus.building.shards import Piece, Shard
from shem.errors import ShemError
from shem.extraction import Section

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# spaCy remembers every word that it has seen, so a process is replaced before that adds up.
_CHARACTERS_PER_PROCESS = 20_000_000
_HARMLESS = [Piece("", Section(0, "The mayor opened the bridge."))]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, ShemError) else f"{type(error).__name__}: {error}"


class _Worker:
    """A child process, started when it is needed and again whenever it has died."""

    def __init__(self) -> None:
        self._process: Any = None
        self._extractor: dict[str, str] = {}
        self._characters = 0
        self._killed = False
        self._starting = Lock()

    def _start(self) -> None:
        self.stop()
        with self._starting:
            if self._killed:
                raise CancelledError
            self._process = Popen(
                [sys.executable, "-P", "-m", "shem.corpus.building.child"],
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is the parent's to answer.
            )
        self._characters = 0
        self._extractor = pickle.load(self._process.stdout)

    def _require_extractor(self, wanted: dict[str, str]) -> None:
        found = self._extractor
        if unlike := [f"{k} is {found.get(k)}, not {wanted[k]}" for k in wanted if found.get(k) != wanted[k]]:
            self.stop()
            raise ShemError(
                f"A worker on {platform.node()} has a different extractor from the one this run began with: "
                f"{'; '.join(unlike)}. Install the same versions everywhere, and run the command again."
            )

    def attempt(self, shard: Shard, settings: Settings) -> pa.Table | str:
        """The shard's outcomes, or what went wrong."""
        try:
            if not self._process or self._characters > _CHARACTERS_PER_PROCESS:
                self._start()
            self._require_extractor(settings.extractor)
            self._characters += sum(len(piece.text) for piece in shard)
            send((shard, settings), self._process.stdin)
            return pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            return f"the worker process died (exit status {self.stop()})."

    def kill(self) -> None:
        """End the process for good. Unlike the other methods, any thread may call this."""
        with self._starting:
            self._killed = True
            if self._process:
                self._process.kill()

    def stop(self) -> int | None:
        with self._starting:
            process, self._process = self._process, None
        if not process:
            return None
        with suppress(BrokenPipeError):
            process.stdin.close()
        process.stdout.close()
        return process.wait()


def _attempt(worker: _Worker, shard: Shard, settings: Settings) -> pa.Table | str:
    if not any(piece.text for piece in shard):
        # Ready-made events take less time to store than to send.
        try:
            return extract_shard(shard, settings)
        except (ValueError, TypeError, OverflowError) as error:
            return describe_error(error)
    outcome = worker.attempt(shard, settings)
    if isinstance(outcome, str) and isinstance(cause := worker.attempt(_HARMLESS, settings), str):
        raise ShemError(f"No text can be extracted: {cause}")
    return outcome


def _isolating_failures(worker: _Worker, shard: Shard, settings: Settings) -> pa.Table:
    """Halve a shard that fails, until only the pieces at fault are lost."""
    if not isinstance(outcome := _attempt(worker, shard, settings), str):
        return outcome
    if middle := len(shard) // 2:
        halves = shard[:middle], shard[middle:]
        return pa.concat_tables([_isolating_failures(worker, half, settings) for half in halves])
    # The process may have been killed for reasons that have nothing to do with this piece.
    outcome = _attempt(worker, shard, settings)
    return failed(outcome) if isinstance(outcome, str) else outcome


class Workers:
    """A process on this machine for each thread that is extracting, since spaCy is not thread-safe."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False
        self._lock = Lock()

    def extract(self, shard: Shard, settings: Settings) -> pa.Table:
        with self._lock:
            if self._closed:
                raise CancelledError
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
        try:
            return _isolating_failures(worker, shard, settings)
        finally:
            with self._lock:
                self._busy.remove(worker)
                self._idle.append(worker)
            if self._closed:
                worker.stop()

    def stop_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self.stop_idle()
