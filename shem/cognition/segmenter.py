"""A vector model as a method of `shem.segment`."""

from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from shem.cognition.base import EventModel
from shem.errors import ShemError
from shem.segmentation.method import Method, Signal, relative_signal
from shem.segmentation.scenes import text_scenes
from shem.segmentation.stream import Stream
from shem.stories.models import loaded


class Segmenter(EventModel, Method):
    """It is the saved `model`, or has been fitted, or else learns from each story as it comes.

    One story is too little for its state to learn to mark events, so there its `evidence` is its error.
    """

    reads: ClassVar[tuple[str, ...]] = ("text", "vectors")
    adjustable: ClassVar[frozenset[str]] = frozenset()

    controls: int = Field(0, ge=0)
    model: Path | None = None
    evidence: Literal["state", "error"] | None = None

    def _saved(self, folder: Path) -> Self:
        given = self.model_dump(exclude_unset=True, exclude={"model", "evidence"})
        for name in given.keys() - self.adjustable:
            raise ShemError(
                f"{name} is a setting for training, but the model in {folder} is trained already."
            )
        return self.load(folder).model_copy(update=given)

    def observed(self, width: int) -> int:
        if self.controls >= width:
            raise ShemError(f"{self.controls} controls leave nothing to predict in {width} columns.")
        return width - self.controls

    def signal(self, boundaries: np.ndarray) -> Signal:
        return relative_signal(boundaries)

    def score(self, stream: Stream) -> Signal:
        if (scenes := stream.vectors) is None:
            units, scenes = text_scenes(stream, lambda chains: loaded(None).embed_many(chains))
        else:
            units = np.arange(len(stream))
        strengths = np.zeros(len(stream))
        if len(units) < 2 or (scenes == scenes[0]).all():
            return Signal(strengths)
        trained = self._saved(self.model) if self.model else self
        usual = "state" if trained._parts else "error"
        trace = (trained if trained._parts else self.model_copy().fit(scenes)).run(scenes)
        by_state = (self.evidence or usual) == "state"
        found = self.signal(trace.boundaries) if by_state else relative_signal(trace.errors)
        strengths[units] = found.strengths
        boundaries = None if found.boundaries is None else units[list(found.boundaries)].tolist()
        return Signal(strengths, boundaries, summary=found.summary)
