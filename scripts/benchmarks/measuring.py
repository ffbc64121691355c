"""Runs a command, and watches its time and memory."""

import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

SHEM = [sys.executable, "-m", "shem"]


class Measured(NamedTuple):
    """Memory is the peak, over a process and its children together.

    What is private leaves out mapped files, where the system tells them apart.
    """

    last_line: str
    seconds: float
    resident_gb: float
    private_gb: float


def measured(command: Iterable[object], errors: int | None = None) -> Measured:
    started, resident, private = time.perf_counter(), 0, 0
    with TemporaryFile("w+") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [member.memory_info() for member in (process, *process.children())]
                resident = max(resident, sum(memory.rss for memory in family))
                private = max(private, sum(memory.rss - getattr(memory, "shared", 0) for memory in family))
            time.sleep(0.04)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        last_line = output.read().strip().rpartition("\n")[2]
    return Measured(last_line, time.perf_counter() - started, resident / 1e9, private / 1e9)
