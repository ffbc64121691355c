"""Reads a film a frame at a time, with PyAV."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from shem.errors import ShemError
from shem.segmentation.stream import MAX_VECTORS, Stream

if TYPE_CHECKING:
    import av

# Slides and screen recordings have no steady rate to go by.
_USUAL_RATE = 25
_SHARE_THAT_IS_WHOLE, _SPARE_SECONDS = 0.9, 0.5


def _decoded(film: "av.container.InputContainer", path: Path) -> Iterator[tuple["av.VideoFrame", float]]:
    """Each frame, and its usual length in seconds."""
    pictures = cast("av.VideoStream | None", film.streams.best("video"))
    if pictures is None or pictures.codec_context is None:
        raise ShemError(f"{path} has no pictures that FFmpeg can decode.")
    pictures.codec_context.thread_type = "AUTO"
    count, reached, length = 0, 0.0, 1 / float(pictures.guessed_rate or _USUAL_RATE)
    for packet in film.demux():
        reached = max(
            reached,
            float(((packet.pts or packet.dts or 0) + (packet.duration or 0)) * (packet.time_base or 0)),
        )
        for frame in pictures.decode(packet) if packet.stream is pictures else []:
            if max(count := count + 1, pictures.frames) > MAX_VECTORS:
                raise ShemError(f"shem segments up to {MAX_VECTORS:,} frames at a time. Split {path}.")
            yield frame, length
    stated = pictures.frames * length if film.format.name == "avi" else (film.duration or 0) / 1e6
    if not count or reached < _SHARE_THAT_IS_WHOLE * stated - _SPARE_SECONDS:
        raise ShemError(f"Cannot read {path} as a video: it is cut short, after {count:,} frames.")


def frames(path: Path, width: int, height: int) -> Iterator[tuple[np.ndarray, tuple[float, float]]]:
    """Each frame as bytes [height, width, 3], with its start and end in seconds from the first."""
    try:
        import av
    except ImportError as error:
        raise ShemError("Reading a video needs PyAV. Install shem with the extra [video].") from error

    scaler, origin, end = av.video.reformatter.VideoReformatter(), None, 0.0
    try:
        # Given a name, FFmpeg would take a colon in it for a protocol, and follow playlists to other places.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as film:
            for frame, length in _decoded(film, path):
                origin = (frame.time or 0) if origin is None else origin
                # AVI stores no times, and those that FFmpeg makes up for it may be out of order.
                start = end if frame.time is None or film.format.name == "avi" else frame.time - origin
                picture = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray()
                yield picture, (start, end := start + length)
    except (av.FFmpegError, OSError) as error:
        raise ShemError(f"Cannot read {path} as a video: {error.strerror}.") from error


def with_frames(stream: Stream) -> Stream:
    """A video with the times of its frames, which are its units. Any other stream is as it was."""
    if stream.video is None or stream.times is not None:
        return stream
    return replace(stream, times=np.array([times for _, times in frames(stream.video, 2, 2)]).reshape(-1, 2))
