"""SEM's inference: one scene at a time, and no decision is ever revised."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from shem.errors import ShemError
from shem.segmentation.methods.sem.networks import Networks
from shem.segmentation.methods.sem.schema import Schema, prior_variance
from shem.segmentation.methods.sem.settings import SemSettings
from shem.segmentation.stream import checked_rows

MAX_WIDTH, MAX_VALUE = 1024, 1e6
_DROPOUT_SAMPLES = 16


class Step(NamedTuple):
    """`prediction` is what the running event expected, before any learning; `error` is its distance."""

    label: int
    boundary: bool
    probability: float
    prediction: np.ndarray
    error: float


def _log_density(residuals: Tensor, variances: Tensor) -> Tensor:
    return -0.5 * (residuals.double() ** 2 / variances + torch.log(2 * math.pi * variances)).sum(-1)


class EventMemory:
    """A library of schemas that grows as it reads. It takes scenes at the scale that they come in."""

    def __init__(self, width: int, preset: str = "default", **settings: Any) -> None:
        if not 1 <= width <= MAX_WIDTH:
            raise ShemError(
                f"SEM takes scenes of 1 to {MAX_WIDTH:,} numbers, not {width:,}. Reduce them first."
            )
        self.settings, self.schemas, self._width = SemSettings(preset, **settings), list[Schema](), width
        self._noise = torch.Generator().manual_seed(self.settings.seed)
        self._networks = Networks(width, self.settings, self._noise)
        self._generic = Schema(self._networks.initial_weights(), width, self.settings)
        self.reset()

    def reset(self) -> None:
        """Start a new stream, and keep the schemas."""
        self._label: int | None = None
        # The last scenes of the running event, and of the stream.
        self._history = self._recent = torch.zeros(self.settings.window, self._width)
        self._gate_total, self._gate_count = 0.0, 0

    def run(self, scenes: ArrayLike, *, learn: bool = True) -> list[Step]:
        """Read on. Without `learn`, no schema changes and none is added."""
        rows = checked_rows(scenes, "array")
        if len(rows) and rows.shape[1] != self._width:
            raise ShemError(f"This memory takes scenes of {self._width} numbers, but got {rows.shape[1]}.")
        for row in np.flatnonzero((np.abs(rows) > MAX_VALUE).any(1))[:1]:
            raise ShemError(f"Row {row} of the array (counting from 0) exceeds {MAX_VALUE:g}. Scale it down.")
        if not learn and not self.schemas:
            raise ShemError("This memory has no schemas yet, so it must learn first.")
        with torch.no_grad():
            return [self._step(torch.from_numpy(row.astype(np.float32)), learn) for row in rows]

    def step(self, scene: ArrayLike, *, learn: bool = True) -> Step:
        return self.run([np.asarray(scene)], learn=learn)[0]

    def _step(self, scene: Tensor, learn: bool) -> Step:
        running, known = self._label, len(self.schemas)
        opening = torch.zeros_like(self._history)
        if self.settings.from_last_scene:
            opening[-1] = self._recent[-1]
        scores, prediction = self._scores(scene, opening, learn)
        error = float((scene - prediction).norm())
        if running is not None and not self._gate_opens(self.schemas[running], error):
            scores[: known + 1] = -math.inf
        choice = int(scores.argmax())
        label = running if choice > known and running is not None else choice
        if opens := choice <= known:
            self._gate_total, self._gate_count = 0.0, 0
        if learn:
            self._learn(label, opening if opens else self._history, scene)
        self._label = label
        self._history = torch.cat([(torch.zeros_like(opening) if opens else self._history)[1:], scene[None]])
        self._recent = torch.cat([self._recent[1:], scene[None]])
        probability = 0.0 if running is None else float(scores.softmax(0)[:-1].sum().clamp(max=1))
        return Step(label, opens and running is not None, probability, prediction.numpy(), error)

    def _scores(self, scene: Tensor, opening: Tensor, may_add: bool) -> tuple[Tensor, Tensor]:
        """Log-posteriors of opening each known schema, of a new one and of going on; and the forecast."""
        settings, known = self.settings, len(self.schemas)
        scores, prediction = torch.full((known + 2,), -math.inf, dtype=torch.float64), torch.zeros_like(scene)
        if may_add and known < settings.max_schemas:
            density = _log_density(scene, torch.tensor(prior_variance(settings)))
            given = settings.new_likelihood
            scores[known] = math.log(settings.concentration) + (density if given is None else given)
        if known:
            going_on = self.schemas[self._label or 0]
            candidates = [*self.schemas, going_on]
            inputs = torch.cat([opening.expand(known, -1, -1), self._history[None]])[:, None]
            predictions = self._networks(torch.stack([one.weights for one in candidates]), inputs)[:, 0]
            counts = torch.tensor([1 if settings.equal_counts else one.count for one in candidates]).double()
            counts[-1] += settings.stickiness
            variances = torch.stack([one.variance for one in candidates])
            posterior = counts.log() + _log_density(scene - predictions, variances)
            scores[:known] = posterior[:-1]
            if self._label is not None:
                scores[-1], prediction = posterior[-1], predictions[-1].clone()
        return scores / (self._width if settings.per_dimension else 1), prediction

    def _gate_opens(self, schema: Schema, error: float) -> bool:
        """Whether the signal exceeds its mean within the running event by the threshold."""
        if self.settings.gate is None:
            return True
        signal = error
        if self.settings.gate == "uncertainty":
            inputs = self._history.expand(1, _DROPOUT_SAMPLES, -1, -1)
            signal = float(self._networks(schema.weights[None], inputs, dropout=True)[0].var(0).mean())
        usual = self._gate_total / self._gate_count if self._gate_count else signal
        self._gate_total, self._gate_count = self._gate_total + signal, self._gate_count + 1
        return signal - usual > self.settings.gate_threshold

    def _learn(self, label: int, inputs: Tensor, scene: Tensor) -> None:
        generic = self.settings.generic
        if label == len(self.schemas):
            weights = self._generic.weights if generic else self._networks.initial_weights()
            self.schemas.append(Schema(weights, self._width, self.settings))
        self.schemas[label].learn(inputs, scene, self._networks, self._noise)
        if generic:
            self._generic.learn(self._recent, scene, self._networks, self._noise)
