"""Cuts, time and memory of `shem segment` on a film and on ten of it in a row, beside PySceneDetect.

    python scripts/benchmarks/video.py FILM

It needs the packages scenedetect and opencv-python-headless. Exits with 1 if memory grows with the film.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import scenedetect
import typer
from measuring import SHEM, measured

from shem.segmentation import analyse

FLAT_GROWTH, COPIES = 1.1, 10


def repeated(film: Path, copy: Path) -> None:
    with av.open(copy, "w") as output:
        pictures, offset = None, 0
        for _ in range(COPIES):
            with av.open(film) as source:
                own = source.streams.video[0]
                pictures = pictures or output.add_stream_from_template(own)
                for packet in source.demux(own):
                    if packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + offset,
                            packet.dts + offset,
                            pictures,
                        )
                        output.mux(packet)
                offset += own.duration


def by_peer(detector: type) -> Callable[[Path], list[int]]:
    return lambda film: [start.frame_num for start, _ in scenedetect.detect(str(film), detector())[1:]]


def main(film: Path) -> None:
    systems = {
        "shem": lambda film: analyse(film).boundaries,
        "ContentDetector": by_peer(scenedetect.ContentDetector),
        "AdaptiveDetector": by_peer(scenedetect.AdaptiveDetector),
    }
    for name, find in systems.items():
        print(f"{name}: {find(film)}")
    with TemporaryDirectory() as scratch:
        repeated(film, longer := Path(scratch, f"longer{film.suffix}"))
        short, long = (measured([*SHEM, "segment", path, "--json"]) for path in (film, longer))
        frames = json.loads(long.last_line)["segments"][-1]["end"]
        for name, find in systems.items():
            started = time.perf_counter()
            find(longer)
            print(f"{name}: {frames / (time.perf_counter() - started):,.0f} frames/s")
    for count, own in (frames // COPIES, short), (frames, long):
        print(f"shem segment, {count:,} frames: {own.seconds:.1f} s, {own.resident_gb:.2f} GB")
    raise typer.Exit(int(long.resident_gb > FLAT_GROWTH * short.resident_gb))


if __name__ == "__main__":
    typer.run(main)
