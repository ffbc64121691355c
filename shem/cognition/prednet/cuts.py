"""Cuts in a film, as peaks of PredNet's error."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from scipy.ndimage import maximum_filter1d, median_filter

from shem.cognition.prednet.model import SETTLING, PredNet, Viewer
from shem.segmentation.method import Method, Signal
from shem.segmentation.stream import Stream
from shem.segmentation.video import frames

SHIPPED = Path(__file__).with_name("data")
_NEIGHBOURS, _SHORTEST_SHOT = 6, 4
# Noise in a still picture is many times an error of nearly nothing, and yet no cut.
_LEAST_ERROR = 3e-4


@torch.inference_mode()
def errors(model: PredNet, pictures: Iterable[np.ndarray]) -> np.ndarray:
    """[frames, 2]: the squared error of the model, and of the frame before. Pictures are bytes [H, W, 3]."""
    viewer, last, found = None, torch.zeros(()), []
    for picture in pictures:
        frame = torch.from_numpy(picture)[None] / 255
        viewer = viewer or Viewer(model.network, frame)
        found.append([float((guess - frame).square().mean()) for guess in (viewer.expected, last)])
        viewer.see(last := frame)
    return np.array(found)


def peaks(squared: np.ndarray, ratio: float) -> Signal:
    """A strength of 0.5 is an error `ratio` times the median of those around it."""
    if len(squared) <= SETTLING:
        return Signal(np.zeros(len(squared)), [])
    # Over a long still, the network can waver by itself. A picture that has not changed is no cut.
    settled = squared[SETTLING:].min(1)
    usual = median_filter(squared[SETTLING:, 0], 2 * _NEIGHBOURS + 1, mode="mirror") + _LEAST_ERROR
    strengths = np.r_[np.zeros(SETTLING), settled / (settled + ratio * usual)]
    highest = strengths == maximum_filter1d(strengths, 2 * _SHORTEST_SHOT - 1)
    return Signal(strengths, np.flatnonzero(highest & (strengths > 0.5)).tolist())


class FilmCuts(Method):
    """`model` is a saved PredNet, by default the package's. It sees each frame at `width` by `height`."""

    reads: ClassVar[tuple[str, ...]] = ("video",)

    model: Path = SHIPPED
    ratio: float = Field(3, gt=1)
    width: int = Field(32, ge=8, le=1024, multiple_of=8)
    height: int = Field(24, ge=8, le=1024, multiple_of=8)

    def score(self, stream: Stream) -> Signal:
        model, times = PredNet.load(self.model), []
        model.checked(np.zeros((1, self.height, self.width, 3)), "resized film")

        def pictures() -> Iterator[np.ndarray]:
            assert stream.video is not None
            for picture, span in frames(stream.video, self.width, self.height):
                times.append(span)
                yield picture

        found = peaks(errors(model, pictures()), self.ratio)
        return Signal(found.strengths, found.boundaries, times=np.array(times).reshape(-1, 2))
