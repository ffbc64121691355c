"""What the cognitive models share: fit on sequences, run on others, save and load."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from pydantic import BeforeValidator, Field
from torch import Tensor, nn

from shem.batching import batches
from shem.cognition.sequences import One, Padded, crops, several, vectors
from shem.cognition.training import Stage, train
from shem.errors import ShemError
from shem.files.manifest import read_manifest
from shem.files.reading import StrPath
from shem.files.writing import require_vacant, staged, write_json
from shem.model.storage import CONFIG, WEIGHTS, reading
from shem.model.weights import read_weights, write_weights
from shem.nn.runtime import seeded
from shem.segmentation.method import Settings

FORMAT_VERSION = 1
_KIND = "cognitive-model"
_NUMBERS_AT_ONCE, _FARTHEST = 2_000_000, 1e12


Sizes = Annotated[
    tuple[int, ...],
    BeforeValidator(lambda given: re.findall(r"[^\s,()[\]]+", given) if isinstance(given, str) else given),
]
"""Also as a command line gives them: 8,16."""


class Trace(NamedTuple):
    """A row for each step of a sequence.

    `predictions` are made from earlier steps alone, in the units of the data, and the first is the step
    itself. `errors` are their mean squares after scaling. A high value in `boundaries` says that the step
    starts an event. `states` are the model's own.
    """

    predictions: np.ndarray
    errors: np.ndarray
    boundaries: np.ndarray
    states: np.ndarray


class Reading(NamedTuple):
    """A network's view of a batch [B, T, ...]: after each step, what it expects next.

    A model with no boundary signal of its own has its error for one.
    """

    expected: Tensor
    states: Tensor
    boundaries: Tensor | None = None


class Scale(nn.Module):
    """A centre and a spread for each column."""

    centre: Tensor
    spread: Tensor

    def __init__(self, centre: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread.where(spread > 1e-12 * centre.abs(), 1))

    def forward(self, steps: Tensor) -> Tensor:
        return ((steps - self.centre) / self.spread).float()

    def undone(self, steps: Tensor) -> Tensor:
        """For steps that may lack the last columns."""
        return steps * self.spread[: steps.shape[-1]] + self.centre[: steps.shape[-1]]


class EventModel(Settings):
    """Its fields are its settings. A batch is `batch_size` stretches of up to `span` steps."""

    name: ClassVar[str]
    axes: ClassVar[int] = 2

    seed: int = Field(0, ge=0, lt=2**32)
    steps: int = Field(300, ge=1)
    batch_size: int = Field(32, ge=1, le=4096)
    span: int = Field(30, ge=2, le=10_000)
    learning_rate: float = Field(3e-3, gt=0, le=1)

    _parts: nn.ModuleDict | None = None

    @abstractmethod
    def build(self, width: int) -> nn.Module:
        """A new network for steps of so many columns."""

    @abstractmethod
    def read(self, batch: Padded) -> Reading: ...

    def stages(self, batches: Iterator[Padded]) -> Sequence[Stage]:
        return [Stage(self.name, self.network, self.network.loss, batches, self.steps, self.learning_rate)]

    def checked(self, sequence: Any, name: str) -> Tensor:
        return vectors(sequence, name)

    def scale_of(self, sequences: Sequence[Tensor]) -> Scale:
        steps = torch.cat(list(sequences))
        return Scale(steps.mean(0), steps.std(0))

    def _part(self, name: str) -> Any:
        if self._parts is None:
            raise ShemError(f"This {type(self).__name__} is not trained. Call fit, or load a saved one.")
        return self._parts[name]

    @property
    def network(self) -> Any:
        """The torch module, which works in the units of `scale`."""
        return self._part("network")

    @property
    def scale(self) -> Scale:
        return self._part("scale")

    def _start(self, scale: Scale) -> None:
        self._parts = nn.ModuleDict({"scale": scale, "network": self.build(len(scale.centre))}).eval()

    def _given(self, sequences: Any, width: int | None = None) -> list[Tensor]:
        given = several(sequences, self.axes, self.checked)
        for number, sequence in enumerate(given):
            if len(sequence) and sequence.shape[-1] != (width := width or sequence.shape[-1]):
                raise ShemError(
                    f"Expected the shape (steps, {width}), but sequence {number} (counting from 0) has "
                    f"{tuple(sequence.shape)}."
                )
        return given

    def scaled(self, sequences: Any) -> list[Tensor]:
        """Checked, and in the network's units."""
        given = [
            self.scale(own) if len(own) else own for own in self._given(sequences, len(self.scale.centre))
        ]
        if any(len(own) and own.abs().max() > _FARTHEST for own in given):
            raise ShemError(
                "These values are far beyond those that the model was fitted on. Check their units."
            )
        return given

    def scaled_one(self, sequence: Any) -> Tensor:
        if not len(steps := self.scaled(One(sequence))[0]):
            raise ShemError("The sequence has no steps.")
        return steps

    def fit(self, sequences: Any, *, progress: bool = False) -> Self:
        """Learn anew from an array [steps, columns], or from several of any lengths."""
        if not (given := [sequence for sequence in self._given(sequences) if len(sequence) > 1]):
            raise ShemError("There is nothing to learn from: a sequence needs two steps or more.")
        return self.fit_batches(self.scale_of(given), crops(given, self.batch_size, self.span), progress)

    def fit_batches(self, scale: Scale, batches: Iterator[Padded], progress: bool = False) -> Self:
        """For data that is generated as it is needed."""
        before = self._parts
        try:
            with seeded(self.seed):
                self._start(scale)
                for stage in self.stages(Padded(scale(steps), mask) for steps, mask in batches):
                    train(stage, progress)
        except BaseException:
            self._parts = before
            raise
        return self

    def run(self, sequence: Any) -> Trace:
        return self.run_many(One(sequence))[0]

    # REPRISE takes gradients even as it runs.
    @torch.inference_mode(False)
    def run_many(self, sequences: Any) -> list[Trace]:
        given, traces = self.scaled(sequences), {}
        order = sorted((at for at, own in enumerate(given) if len(own)), key=lambda at: len(given[at]))
        for numbers in batches(order, lambda at: given[at].numel(), _NUMBERS_AT_ONCE):
            batch = Padded.of([given[at] for at in numbers])
            with torch.no_grad():
                expected, states, boundaries = self.read(batch)
            steps = batch.steps[..., : expected.shape[-1]]
            predictions = torch.cat([steps[:, :1], expected[:, :-1]], 1)
            errors = (predictions - steps).square().flatten(2).mean(2)
            parts = (
                self.scale.undone(predictions),
                errors,
                errors if boundaries is None else boundaries,
                states,
            )
            for row, at in enumerate(numbers):
                traces[at] = Trace(*(part[row, : len(given[at])].numpy() for part in parts))
        nothing = Trace(*[np.zeros(0)] * 4)
        return [traces.get(at, nothing) for at in range(len(given))]

    def save(self, folder: StrPath) -> None:
        """To a new folder of safetensors, JSON and a card."""
        width, settings = len(self.scale.centre), self.model_dump(mode="json", exclude={"model"})
        require_vacant(folder := Path(folder).resolve())
        with staged(folder) as draft:
            header = {"format": f"shem-{_KIND}", "format_version": FORMAT_VERSION}
            write_json(draft / CONFIG, header | {"name": self.name, "width": width, "settings": settings})
            assert self._parts is not None
            weights = {name: values.contiguous() for name, values in self._parts.state_dict().items()}
            write_weights(draft / WEIGHTS, weights)
            card = (
                f"---\nlibrary_name: shem\n---\n\n# {type(self).__name__}\n\nA cognitive model for steps of "
                f"{width} columns. `shem.cognition.{type(self).__name__}.load(folder)` opens it, and "
                f"`{CONFIG}` has its settings.\n"
            )
            (draft / "README.md").write_text(card, encoding="utf-8")

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        config = read_manifest(Path(folder, CONFIG), _KIND, FORMAT_VERSION)
        if config.get("name") != cls.name:
            raise ShemError(f"{folder} holds the model {config.get('name')}, not {cls.name}.")
        with reading(Path(folder)), seeded(0):
            weights, model = read_weights(Path(folder, WEIGHTS)), cls(**config["settings"])
            model._start(Scale(weights["scale.centre"], weights["scale.spread"]))
            assert model._parts is not None
            model._parts.load_state_dict(weights)
        return model
