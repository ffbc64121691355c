"""A vector model as a method of `shem.segment`."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from shem.cognition.base import EventModel
from shem.segmentation.method import Method, Signal, relative_signal
from shem.segmentation.scenes import text_scenes
from shem.segmentation.stream import Stream
from shem.stories.models import loaded


class Segmenter(EventModel, Method):
    """It is the saved `model`, or has been fitted, or else learns from each story as it comes."""

    reads: ClassVar[tuple[str, ...]] = ("text", "vectors")

    model: Path | None = None

    def signal(self, boundaries: np.ndarray) -> Signal:
        return relative_signal(boundaries)

    def score(self, stream: Stream) -> Signal:
        if (scenes := stream.vectors) is None:
            units, scenes = text_scenes(stream, lambda chains: loaded(None).embed_many(chains))
        else:
            units = np.arange(len(stream))
        strengths = np.zeros(len(stream))
        if len(units) < 2:
            return Signal(strengths)
        trained = (
            self.load(self.model) if self.model else self if self._parts else self.model_copy().fit(scenes)
        )
        found = self.signal(trained.run(scenes).boundaries)
        strengths[units] = found.strengths
        return Signal(strengths, None if found.boundaries is None else units[list(found.boundaries)].tolist())
