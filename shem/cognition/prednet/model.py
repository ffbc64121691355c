"""PredNet predicts each frame, and passes only its errors up a stack of layers.

    top-down     R(l) = ConvLSTM([R(l), E(l), upsample R(l+1)])
    bottom-up    Â(l) = ReLU(conv R(l))                    Â(0) is the frame that it expects
                 E(l) = [ReLU(Â − A), ReLU(A − Â)]         A(0) is the frame that it sees
                 A(l+1) = maxpool(ReLU(conv E(l)))

The loss is the mean of E(0).
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor, nn
from torch.nn import functional

from shem.cognition.base import EventModel, Reading, Scale, Sizes
from shem.cognition.sequences import Padded, masked_mean
from shem.cognition.training import Stage
from shem.errors import ShemError

SETTLING = 2
"""The first frames, which come before any estimate of motion."""


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Network(nn.Module):
    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        self.channels = channels
        self.gates = nn.ModuleList(
            _convolution(3 * own + above, 4 * own) for own, above in pairwise([*channels, 0])
        )
        self.predict = nn.ModuleList(_convolution(own, own) for own in channels)
        self.ascend = nn.ModuleList(_convolution(2 * own, above) for own, above in pairwise(channels))
        # An output that starts below zero would never learn.
        nn.init.constant_(self.get_parameter("predict.0.bias"), 0.5)

    def loss(self, frames: Tensor, mask: Tensor) -> Tensor:
        viewer = Viewer(self, frames[:, 0])
        errors = torch.stack([viewer.see(frame)[:, 0] for frame in frames.unbind(1)], 1)
        return masked_mean(errors[:, 1:], mask[:, 1:])


class Viewer:
    """The network's state as it watches a batch of films whose frames are like `frame` [B, H, W, C]."""

    def __init__(self, network: Network, frame: Tensor) -> None:
        size, height, width, _ = frame.shape
        self._network = network
        self._cells = [
            frame.new_zeros(size, height >> layer, width >> layer, own).permute(0, 3, 1, 2)
            for layer, own in enumerate(network.channels)
        ]
        self._outputs, self._errors = list(self._cells), [torch.cat([own, own], 1) for own in self._cells]
        self._predictions: list[Tensor] = []
        self._look_ahead()

    @property
    def expected(self) -> Tensor:
        return self._predictions[0].permute(0, 2, 3, 1)

    def _look_ahead(self) -> None:
        network, cells, outputs = self._network, self._cells, self._outputs
        for layer in reversed(range(len(cells))):
            above = [functional.interpolate(own, scale_factor=2) for own in outputs[layer + 1 : layer + 2]]
            drive = network.gates[layer](torch.cat([outputs[layer], self._errors[layer], *above], 1))
            # Keras's hard sigmoid, which is steeper than torch's.
            write, keep, show, _ = functional.hardsigmoid(1.2 * drive).chunk(4, 1)
            cells[layer] = keep * cells[layer] + write * drive.tanh().chunk(4, 1)[3]
            outputs[layer] = show * cells[layer].tanh()
        self._predictions = [
            predict(own).relu() for predict, own in zip(network.predict, outputs, strict=True)
        ]
        self._predictions[0] = self._predictions[0].clamp(max=1)

    def see(self, frame: Tensor) -> Tensor:
        """[B, layers]: the mean of each layer's error units."""
        actual = frame.permute(0, 3, 1, 2)
        for layer, prediction in enumerate(self._predictions):
            if layer:
                actual = functional.max_pool2d(
                    self._network.ascend[layer - 1](self._errors[layer - 1]).relu(), 2
                )
            difference = prediction - actual
            self._errors[layer] = torch.cat([difference, -difference], 1).relu()
        self._look_ahead()
        return torch.stack([error.mean((1, 2, 3)) for error in self._errors], 1)


class PredNet(EventModel):
    """A sequence is [frames, height, width, 3], from 0 to 1 or in bytes. `channels` are the upper layers'.

    Its states are the mean error of each layer.
    """

    name: ClassVar[str] = "prednet"
    axes: ClassVar[int] = 4

    channels: Sizes = (8, 16)
    batch_size: int = Field(4, ge=1, le=4096)
    span: int = Field(10, ge=2, le=10_000)

    @field_validator("channels")
    @classmethod
    def _within_limits(cls, channels: tuple[int, ...]) -> tuple[int, ...]:
        if len(channels) > 6 or not all(0 < own <= 1024 for own in channels):
            raise ValueError("there may be six layers, of 1 to 1,024 channels each")
        return channels

    def checked(self, sequence: Any, name: str) -> Tensor:
        try:
            frames, side = np.asarray(sequence), 1 << len(self.channels)
        except ValueError as error:
            raise ShemError(f"The frames of the {name} must all have one shape.") from error
        if (
            frames.ndim != 4
            or frames.shape[3] != 3
            or any(own % side or not own for own in frames.shape[1:3])
        ):
            raise ShemError(
                f"Expected the shape (frames, height, width, 3), with sides that divide by {side}, "
                f"but the {name} has {frames.shape}."
            )
        frames = frames / np.float32(255) if frames.dtype == np.uint8 else frames
        if frames.dtype.kind != "f" or not ((frames >= 0) & (frames <= 1)).all():
            raise ShemError(f"Pixels must be bytes, or from 0 to 1, but those of the {name} are not.")
        return torch.tensor(np.ascontiguousarray(frames), dtype=torch.float32)

    def _given(self, sequences: Any, width: int | None = None) -> list[Tensor]:
        given = super()._given(sequences, width)
        if len(sizes := {tuple(frames.shape[1:3]) for frames in given}) > 1:
            raise ShemError(f"Films that are given together need one size, but these have {sorted(sizes)}.")
        return given

    def scale_of(self, sequences: Sequence[Tensor]) -> Scale:
        return Scale(torch.zeros(3), torch.ones(3))

    def build(self, width: int) -> Network:
        return Network([width, *self.channels])

    def stages(self, batches: Iterator[Padded]) -> Sequence[Stage]:
        return [stage._replace(accelerator="auto") for stage in super().stages(batches)]

    def read(self, batch: Padded) -> Reading:
        viewer, expected, errors = Viewer(self.network, batch.steps[:, 0]), [], []
        for frame in batch.steps.unbind(1):
            errors.append(viewer.see(frame))
            expected.append(viewer.expected)
        return Reading(torch.stack(expected, 1), torch.stack(errors, 1))
