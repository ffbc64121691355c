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
    """Memory is the peak. What is private leaves out mapped files, where the system tells them apart."""

    last_line: str
    seconds: float
    resident_gb: float
    private_gb: float


def measured(command: Iterable[object]) -> Measured:
    started, resident, private = time.perf_counter(), 0, 0
    with TemporaryFile("w+") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                resident = max(resident, memory.rss)
                private = max(private, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        last_line = output.read().strip().rpartition("\n")[2]
    return Measured(last_line, time.perf_counter() - started, resident / 1e9, private / 1e9)
