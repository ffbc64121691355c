"""The program that a worker process runs: shards in on standard input, outcomes out on standard output."""

import gc
import os
import pickle
import sys
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO

from shem.corpus.building.outcomes import extract_shard
from shem.corpus.building.settings import Settings, extractor_fingerprint
from shem.corpus.building.shards import Shard
from shem.corpus.building.workers import describe_error, send


def _listen(requests: BinaryIO, accept: Callable[[tuple[Shard, Settings]], None]) -> None:
    try:
        while True:
            accept(pickle.load(requests))
    finally:
        # The pipe closes however the parent ends, so no worker outlives it, even in the middle of a shard.
        os._exit(0)


def _import_thinc_without_torch() -> None:
    """spaCy's thinc imports torch if it can, which costs each worker seconds and hundreds of megabytes."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        import thinc.compat  # noqa: F401

        del sys.modules["torch"]


def main() -> None:
    requests: SimpleQueue[tuple[Shard, Settings]] = SimpleQueue()
    Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), requests.put), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    send(extractor_fingerprint(), replies)
    _import_thinc_without_torch()
    # At its usual pace the collector takes a tenth of the time, walking over trees that are still in use.
    gc.set_threshold(100_000)
    while True:
        try:
            reply = extract_shard(*requests.get())
        except Exception as error:
            reply = describe_error(error)
        send(reply, replies)


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:  # The parent ended just as a reply was on its way.
        os._exit(0)
