"""One kind of event: a network that predicts its next scene, and how far off that tends to be."""

import torch
from torch import Tensor

from shem.segmentation.methods.sem.networks import Networks
from shem.segmentation.methods.sem.settings import SemSettings

_PAIRS_PER_STEP = 32


def prior_variance(settings: SemSettings) -> float:
    return settings.confidence * settings.variance / (settings.confidence + 2)


class Schema:
    def __init__(self, weights: Tensor, width: int, settings: SemSettings) -> None:
        self.weights, self._settings = weights.detach().clone().requires_grad_(), settings
        self.variance = torch.full((width,), prior_variance(settings))
        self._optimiser = torch.optim.Adam([self.weights], settings.learning_rate, fused=True)
        self._pairs: list[Tensor] = []  # A window of inputs, and then the scene that followed.
        self._moments = torch.zeros(2, width, dtype=torch.float64)  # The residuals' sum, and sum of squares.

    @property
    def count(self) -> int:
        return len(self._pairs)

    def learn(self, inputs: Tensor, scene: Tensor, networks: Networks, noise: torch.Generator) -> None:
        self._pairs.append(torch.cat([inputs, scene[None]]))
        for drawn in torch.randint(
            self.count, (self._settings.epochs, _PAIRS_PER_STEP), generator=noise
        ).tolist():
            pairs = torch.stack([self._pairs[number] for number in drawn])[None]
            with torch.enable_grad():
                predicted = networks(self.weights[None], pairs[:, :, :-1], dropout=True)
                (self.weights.grad,) = torch.autograd.grad(
                    torch.nn.functional.mse_loss(predicted, pairs[:, :, -1]), self.weights
                )
            self._optimiser.step()
        self._record((scene - networks(self.weights[None], inputs[None, None])[0, 0]).double())

    def _record(self, residual: Tensor) -> None:
        self._moments += torch.stack([residual, residual**2])
        if (count := self.count) >= 2:
            settings, (total, squares) = self._settings, self._moments
            spread = settings.confidence * settings.variance + (squares - total**2 / count).clamp(min=0)
            weight = settings.confidence + count
            self.variance = (spread / (2 * weight if settings.halve_variance else weight + 2)).float()
