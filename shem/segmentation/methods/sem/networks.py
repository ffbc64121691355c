"""The schemas' networks. Each schema's weights are one flat vector, so a stack of them runs as one batch."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from shem.segmentation.methods.sem.settings import SemSettings

_GATES = {"gru": 3, "lstm": 4, "mlp": 1}
_LEAK = 0.3


class Networks:
    def __init__(self, width: int, settings: SemSettings, noise: torch.Generator) -> None:
        self._kind, self._dropout, self._noise = settings.network, settings.dropout, noise
        hidden = width if self._kind == "linear" else settings.hidden or width
        # Each layer has a last row for its bias.
        self._shapes = [(hidden + 1, width)]
        if self._kind != "linear":
            self._shapes.append((width + 1, _GATES[self._kind] * hidden))
        if self._kind in ("gru", "lstm"):
            self._shapes.append((hidden + 1, _GATES[self._kind] * hidden))

    def initial_weights(self) -> Tensor:
        layers = [torch.zeros(shape) for shape in self._shapes]
        for layer in layers:
            torch.nn.init.xavier_uniform_(layer[:-1], generator=self._noise)
        return torch.cat([layer.ravel() for layer in layers])

    def __call__(self, weights: Tensor, inputs: Tensor, *, dropout: bool = False) -> Tensor:
        """Weights [schemas, size] and inputs [schemas, batch, window, width] to [schemas, batch, width]."""
        pieces = weights.split([math.prod(shape) for shape in self._shapes], dim=1)
        output, *inner = (_Affine(piece, shape) for piece, shape in zip(pieces, self._shapes, strict=True))
        if not inner:
            return output(inputs[:, :, -1])
        state = inner[0](inputs[:, :, -1]) if self._kind == "mlp" else self._recur(inputs, *inner)
        state = functional.leaky_relu(state, _LEAK)
        if dropout:
            state = (
                state
                * (torch.rand(state.shape, generator=self._noise) >= self._dropout)
                / (1 - self._dropout)
            )
        return output(state)

    def _recur(self, inputs: Tensor, read: "_Affine", recall: "_Affine") -> Tensor:
        schemas, batch, window, _ = inputs.shape
        state = cell = inputs.new_zeros(schemas, batch, self._shapes[0][0] - 1)
        for given in read(inputs.flatten(1, 2)).unflatten(1, (batch, window)).unbind(2):
            if self._kind == "gru":
                sizes = [2 * state.shape[-1], state.shape[-1]]
                (gates, new), (old_gates, old) = given.split(sizes, -1), recall(state).split(sizes, -1)
                reset, keep = (gates + old_gates).sigmoid().chunk(2, -1)
                state = torch.lerp(new.addcmul(reset, old).tanh(), state, keep)
            else:
                admit, keep, new, show = (given + recall(state)).chunk(4, -1)
                cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
                state = show.sigmoid() * cell.tanh()
        return state


class _Affine:
    def __init__(self, flat: Tensor, shape: tuple[int, int]) -> None:
        self._matrix, self._bias = flat.unflatten(1, shape).split([shape[0] - 1, 1], dim=1)

    def __call__(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self._bias, rows, self._matrix)
