"""Keeps every worker busy with only a few shards in memory, and hands the results back in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

import pyarrow as pa

from shem.corpus.building.cluster import Cluster
from shem.corpus.building.shards import Shard
from shem.corpus.building.workers import Workers, usable_cores
from shem.errors import ShemError

_IN_FLIGHT_PER_WORKER = 3
# Each shard in flight has a thread here, which only waits for it.
_MOST_IN_FLIGHT = 2048


class Scheduler:
    """Runs shards on this machine's cores or, given an address, on a Dask cluster."""

    def __init__(self, workers: int | None = None, address: str | None = None) -> None:
        if workers and address:
            raise ShemError("A cluster's size is set by its own workers. Leave out --workers or --scheduler.")
        cores = workers or usable_cores()
        self._workers = Cluster(address) if address else Workers()
        self._capacity = self._workers.capacity if isinstance(self._workers, Cluster) else lambda: cores
        self._threads = ThreadPoolExecutor(_MOST_IN_FLIGHT if address else cores)
        self.extract = self._workers.extract

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()
        self._threads.shutdown()

    def in_order(
        self, work: Callable[[int, Shard], pa.Table], shards: Iterable[Shard]
    ) -> Iterator[tuple[Shard, pa.Table]]:
        """Each shard with `work(number, shard)`. An empty shard is only a chance to hand back results."""
        running: deque[tuple[Shard, Future[pa.Table]]] = deque()

        def finished(drain: bool) -> Iterator[tuple[Shard, pa.Table]]:
            while running and (running[0][1].done() or len(running) > self._room() or drain):
                shard, future = running[0]
                # Waking up now and then notices a cluster that has grown, or lost its last worker.
                if wait([future], timeout=1).done:
                    running.popleft()
                    yield shard, future.result()

        for number, shard in enumerate(shards):
            if shard:
                running.append((shard, self._threads.submit(work, number, shard)))
            yield from finished(drain=False)
        yield from finished(drain=True)

    def _room(self) -> int:
        return min(_IN_FLIGHT_PER_WORKER * self._capacity(), _MOST_IN_FLIGHT)
