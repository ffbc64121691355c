"""SEM as a segmentation method: it makes scenes of a text, and brings any scenes to one scale."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn.decomposition import PCA

from shem.errors import ShemError
from shem.events import Event
from shem.segmentation.method import Method, Signal
from shem.segmentation.methods.sem.memory import EventMemory
from shem.segmentation.methods.sem.scenes import Holograph, holographic_width
from shem.segmentation.methods.sem.settings import SemSettings
from shem.segmentation.scenes import text_scenes
from shem.segmentation.stream import Stream
from shem.stories.models import loaded

_SYMBOLS, _ROLES = 10_000, 5
_VARIANCE_KEPT, _NARROW, _NARROW_HIDDEN = 0.95, 3, 16


def _standardised(scenes: np.ndarray, components: int) -> np.ndarray:
    """At most so many principal components, with a mean variance of one and a total of three or more."""
    scenes = scenes.astype(float) / (np.abs(scenes).max() or 1)
    scenes -= scenes.mean(0)
    if scenes.std() < 1e-12:
        return np.zeros((len(scenes), 1))
    axes = PCA(min(components, *scenes.shape), random_state=0)
    scenes = axes.fit_transform(scenes)
    # Many quiet axes would outvote a change along a loud one.
    scenes = scenes[:, : np.searchsorted(axes.explained_variance_ratio_.cumsum(), _VARIANCE_KEPT) + 1]
    # One or two axes must speak up, or no change along them would outweigh the stickiness.
    return scenes / scenes.std() * max(1, _NARROW / scenes.shape[1]) ** 0.5


class Sem(SemSettings, Method):
    """Unless told, it standardises a text's scenes always, and an array only under the default preset."""

    reads: ClassVar[tuple[str, ...]] = ("text", "vectors")

    scenes: Literal["embeddings", "holographic"] = "embeddings"
    reads_with_model: ClassVar[bool] = True

    model: Any = None
    standardise: bool | None = None
    components: int = Field(30, ge=1)

    def _embed(self, chains: list[list[Event]]) -> list[np.ndarray]:
        if self.scenes == "embeddings":
            return loaded(self.model).embed_many(chains)
        holograph = Holograph(holographic_width(_SYMBOLS, _ROLES), self.seed)
        return [np.array([holograph.scene(event) for event in events]) for events in chains]

    def score(self, stream: Stream) -> Signal:
        if (given := stream.vectors) is not None and self.model is not None:
            raise ShemError("sem uses a model only to embed a text. Name the method that this model is for.")
        units, scenes = text_scenes(stream, self._embed) if given is None else (np.arange(len(stream)), given)
        strengths = np.zeros(len(stream))
        if len(units) < 2:
            return Signal(strengths, labels=[0] * len(stream))
        usual = given is None or self.preset == "default"
        if usual if self.standardise is None else self.standardise:
            scenes = _standardised(scenes, self.components)
        settings = self.model_dump(include=set(SemSettings.model_fields))
        if self.preset == "default" and scenes.shape[1] <= _NARROW:
            # Under dropout, a network as narrow as these scenes would hardly learn.
            settings["hidden"] = self.hidden or _NARROW_HIDDEN
        if given is not None and self.preset == "default":
            # Noise in the likelihood grows with the width, and would restart an event again and again.
            settings["stickiness"] *= scenes.shape[1] ** 3
        memory = EventMemory(scenes.shape[1], **settings)
        steps = memory.run(scenes)
        strengths[units] = [step.probability for step in steps]
        # A unit with no events stays in the event before it.
        latest = np.maximum(np.searchsorted(units, np.arange(len(stream)), side="right") - 1, 0)
        return Signal(
            strengths,
            [int(unit) for unit, step in zip(units, steps, strict=True) if step.boundary],
            labels=[steps[number].label for number in latest],
            summary=f"Schemas learned: {len(memory.schemas)}.",
        )
