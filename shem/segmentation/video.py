"""Reads a film a frame at a time, with PyAV."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shem.errors import ShemError
from shem.segmentation.stream import MAX_VECTORS, Stream

# Slides and screen recordings have no steady rate to go by.
_USUAL_RATE = 25


def frames(path: Path, width: int, height: int) -> Iterator[tuple[np.ndarray, tuple[float, float]]]:
    """Each frame as bytes [height, width, 3], with its start and end in seconds from the first."""
    try:
        import av
    except ImportError as error:
        raise ShemError("Reading a video needs PyAV. Run: pip install 'shem[video]'") from error

    try:
        # Given a name, FFmpeg would take a colon in it for a protocol, and follow playlists to other places.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as film:
            if (pictures := film.streams.best("video")) is None:
                raise ShemError(f"{path} has no pictures.")
            assert isinstance(pictures, av.VideoStream)
            pictures.codec_context.thread_type = "AUTO"
            scaler, origin, end = av.video.reformatter.VideoReformatter(), None, 0.0
            for number, frame in enumerate(film.decode(pictures)):
                if max(number + 1, pictures.frames) > MAX_VECTORS:
                    raise ShemError(f"shem segments up to {MAX_VECTORS:,} frames at a time. Split {path}.")
                origin = (frame.time or 0) if origin is None else origin
                start = end if frame.time is None else frame.time - origin
                end = start + 1 / float(pictures.guessed_rate or _USUAL_RATE)
                yield (
                    scaler.reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray(),
                    (start, end),
                )
    except (av.FFmpegError, OSError) as error:
        raise ShemError(f"Cannot read {path} as a video: {error.strerror}.") from error


def with_frames(stream: Stream) -> Stream:
    """A video with the times of its frames, which are its units. Any other stream is as it was."""
    if stream.video is None or stream.times is not None:
        return stream
    return replace(stream, times=np.array([times for _, times in frames(stream.video, 2, 2)]).reshape(-1, 2))
