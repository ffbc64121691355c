"""Sends shards to the workers of a Dask cluster."""

import logging
import pickle
import time
from concurrent.futures import CancelledError
from contextlib import suppress

import pyarrow as pa

from shem.corpus.building.settings import Settings
from shem.corpus.building.shards import Shard
from shem.corpus.building.workers import Workers, describe_error
from shem.errors import ShemError

log = logging.getLogger(__name__)
_POLL_SECONDS = 1
_WORKERS_ON_THIS_NODE = Workers()


def _extract_on_node(request: bytes) -> pa.Table:
    return _WORKERS_ON_THIS_NODE.extract(*pickle.loads(request))


def _free_node() -> None:
    _WORKERS_ON_THIS_NODE.stop_idle()


class Cluster:
    """Waits for a scheduler, and for workers when there are none, as long as Dask's connect timeout."""

    def __init__(self, address: str) -> None:
        try:
            import dask.config
            from dask.utils import parse_timedelta
            from distributed import Client
        except ImportError as error:
            raise ShemError("--scheduler needs Dask. Run: pip install 'shem[cluster]'") from error
        self._address = address
        self._patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._threads, self._counted = 0, float("-inf")
        self._closed = False
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ShemError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one with: dask scheduler"
            ) from error

    def capacity(self) -> int:
        """How many shards the cluster can work on at the moment."""
        if time.monotonic() > self._counted + _POLL_SECONDS:
            try:
                self._threads = self._count_threads()
            except (OSError, AttributeError, CancelledError) as error:
                raise ShemError(f"Lost the Dask scheduler at {self._address}.") from error
            self._counted = time.monotonic()
        return self._threads

    def _count_threads(self) -> int:
        if not (threads := self._client.nthreads()):
            log.warning("Waiting up to %d seconds for a Dask worker.", self._patience)
        deadline = time.monotonic() + self._patience
        while not threads:
            if time.monotonic() > deadline:
                raise ShemError(f"The cluster has no workers. Start some with: dask worker {self._address}")
            time.sleep(_POLL_SECONDS / 4)
            threads = self._client.nthreads()
        return sum(threads.values())

    def extract(self, shard: Shard, settings: Settings) -> pa.Table:
        # As bytes, or Dask would search every piece for tasks. It sends a lost worker's shards to others.
        request = pickle.dumps((shard, settings))
        try:
            future = self._client.submit(_extract_on_node, request, pure=False)
            while not self._closed:
                try:
                    return future.result(timeout=_POLL_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        raise
        except ShemError:
            raise
        except Exception as error:
            raise ShemError(
                f"The cluster at {self._address} could not run a shard. Check that it is still up, and that "
                f"its scheduler and workers have this release of shem. {describe_error(error)}"
            ) from error
        raise CancelledError

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        self._closed = True
        # If the cluster has gone, it has no memory to free, and Dask's tracebacks would bury the reason.
        with suppress(Exception):
            self._client.sync(self._client.run, _free_node, callback_timeout=5)
        with silence_logging_cmgr(logging.CRITICAL):
            self._client.close()
